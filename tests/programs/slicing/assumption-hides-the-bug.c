// A slice may drop what stops every run before the assertion. That must not invent a bug.
#include <assert.h>
#include <stdlib.h>
unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned x = __VERIFIER_nondet_uint(), n = __VERIFIER_nondet_uint(), sum = 0, twice = 0;
  for (unsigned i = 0; i < n; i++) {
    sum += i;
    twice += 2 * i;
  }
  if (twice == 2 * sum)
    abort();
  assert(x != 5); // never reached
  return 0;
}
