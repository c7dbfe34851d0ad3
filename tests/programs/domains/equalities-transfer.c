// Money moves between three accounts, and the total stays.
// args: --engine absint --domain intervals,equalities
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int cash = 1000, bank = 0, fees = 0;
  while (cash >= 11 && bank < 5000 && fees < 5000) {
    if (__VERIFIER_nondet_int()) {
      cash -= 11;
      bank += 10;
      fees += 1;
    } else {
      cash -= 1;
      fees += 1;
    }
  }
  assert(cash + bank + fees == 1000);
  return 0;
}
