// Failing one comparison does not make a float pass the opposite one.
// args: --engine absint
#include <assert.h>
double __VERIFIER_nondet_double(void);

int main(void) {
  double x = __VERIFIER_nondet_double();
  if (x >= 0 && x < 100)
    assert((int)(x / 2) <= 50);
  if (!(x < 0))
    assert(x >= 0); // unknown
  return 0;
}
