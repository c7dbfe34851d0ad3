// The unrolling grows until no input goes further, and is then a proof.
// args: --engine bmc
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int(), sum = 0;
  if (n < 0 || n > 12)
    return 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      sum += 2;
  assert(sum <= 132);
  if (n > 12)
    assert(0); // never reached
  assert(sum != 110); // violated: assertion
}
