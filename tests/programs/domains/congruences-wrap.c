// Wrapping keeps the remainder by 4, and loses that by 3.
// args: --engine absint --domain congruences
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  unsigned char fours = 1, threes = 0;
  while (__VERIFIER_nondet_int()) {
    fours += 4;
    threes += 3;
  }
  assert(fours % 4 == 1);
  assert((fours & 2) == 0);
  assert(threes % 3 == 0); // unknown
  return 0;
}
