// With nothing inferred, a true invariant that is too weak proves too little.
// args: --as-written
#include <assert.h>

//@ requires 0 <= n <= 1000;
void strong(int n) {
  int i = 0;
  //@ loop invariant i <= n;
  while (i < n)
    i++;
  assert(i == n);
}

//@ requires 0 <= n <= 1000;
void weak(int n) {
  int i = 0;
  //@ loop invariant i >= 0;
  while (i < n)
    i++;
  assert(i == n); // unknown
}
