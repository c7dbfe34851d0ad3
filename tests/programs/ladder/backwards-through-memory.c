// What the solver knows of a cell ends when a store or an inner loop may change it.
// args: --engine absint
#include <assert.h>
int __VERIFIER_nondet_int(void);

void cells(unsigned x, unsigned y, int which) {
  unsigned a[2] = {x ^ y, x ^ y}, b = x | y, c = x & y;
  assert((a[0] ^ y) == x);
  while (__VERIFIER_nondet_int())
    while (__VERIFIER_nondet_int())
      b = y;
  assert((c & ~x) == 0);
  a[which & 1] = y;
  if (__VERIFIER_nondet_int())
    assert((a[0] ^ y) == x); // unknown
  else
    assert((x & ~b) == 0); // unknown
}
