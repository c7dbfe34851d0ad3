// Partitions keep the two signs apart, even across a loop.
// args: --engine absint --domain intervals,partitions
#include <assert.h>
int __VERIFIER_nondet_int(void);

int scale(int x) {
  int sign;
  if (x < 0)
    sign = -1;
  else
    sign = 1;
  while (__VERIFIER_nondet_int())
    assert(sign != 0);
  return 1000 / sign;
}
