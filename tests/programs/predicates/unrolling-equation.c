// The interpolants count rounds until an equation is fitted to the loop.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int(), heads = 0, tails = 0, i = 0;
  if (n < 0 || n > 1000000)
    return 0;
  for (; i < n; i++) {
    if (__VERIFIER_nondet_int())
      heads += 3;
    else
      tails += 3;
  }
  assert(heads + tails == 3 * n);
  return 0;
}
