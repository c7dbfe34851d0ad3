// Each call of the 91 function needs the summary twice.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static int f(int x) { return x > 100 ? x - 10 : f(f(x + 11)); }

int main(void) {
  int x = __VERIFIER_nondet_int();
  assert(f(x) == 91 || x > 101);
  return 0;
}
