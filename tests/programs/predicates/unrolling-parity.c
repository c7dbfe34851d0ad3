// The interpolants exclude one value after another until a congruence is found.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  unsigned x = 4;
  while (__VERIFIER_nondet_int())
    x += __VERIFIER_nondet_int() ? 4 : 12;
  assert(x != 1002);
  return 0;
}
