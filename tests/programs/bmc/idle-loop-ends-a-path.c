// A loop that does nothing for ever need not be unrolled.
// args: --engine bmc
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int();
  if (n < 0)
    while (1) {
    }
  assert(n >= 0);
}
