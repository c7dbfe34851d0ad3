// No conjunction of the predicates is inductive: it takes Boolean abstraction.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int();
  if (a <= 0 && b <= 0)
    return 0;
  while (__VERIFIER_nondet_int()) {
    int kept = a;
    a = b;
    b = kept;
  }
  assert(a > 0 || b > 0);
  return 0;
}
