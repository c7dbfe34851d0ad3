// The bounds on the sum grow by 200 a round, which suggests sum <= 200 * i.
// args: --engine predicates
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned n = __VERIFIER_nondet_uint() % 100000, sum = 0;
  for (unsigned i = 0; i < n; i++)
    sum += __VERIFIER_nondet_uint() % 201;
  assert(sum <= 20000000);
  return 0;
}
