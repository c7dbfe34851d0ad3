// Arithmetic on floats is exact where they have few values.
// args: --engine bmc
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int();
  if (n < -20 || n > 20)
    return 0;
  float quarter = n / 4.0f;
  assert(quarter * 4 == n);
  assert((int)quarter == n / 4);
  assert(n * 0.1 == n / 10.0); // violated: assertion
}
