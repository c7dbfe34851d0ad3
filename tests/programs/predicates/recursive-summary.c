// The summary relates the result to the arguments.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static int add(int a, int b) {
  if (b == 0)
    return a;
  return add(a + 1, b - 1);
}

int main(void) {
  int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int();
  if (a >= 0 && a < 1000000 && b >= 0 && b < 1000000)
    assert(add(a, b) == a + b);
  return 0;
}
