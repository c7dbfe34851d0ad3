// Sixty branches in a row are one formula, and not 2^60 paths.
// args: --engine bmc
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int held = 0;
  for (int i = 0; i < 30; i++) {
    int wanted = __VERIFIER_nondet_int();
    if (wanted)
      held++;
    if (wanted != 0)
      held--;
    assert(held == 0);
  }
}
