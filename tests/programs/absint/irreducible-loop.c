// A loop with two entries is iterated like any other.
// args: --engine absint --domain intervals
#include <assert.h>
int __VERIFIER_nondet_int(void);

int main(void) {
  int i = 0;
  if (__VERIFIER_nondet_int()) {
    i = -5;
    goto second;
  }
first:
  assert(i >= 0); // unknown
  i++;
second:
  assert(i >= -5 && i <= 1000000000);
  if (i < 1000000000)
    goto first;
  return 0;
}
