// A check that no state of the graph gets to is told apart from one that is passed.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int x = __VERIFIER_nondet_int(), y = x;
  while (__VERIFIER_nondet_int())
    x = y = __VERIFIER_nondet_int();
  if (x != y)
    assert(x == 5); // never reached
  return 0;
}
