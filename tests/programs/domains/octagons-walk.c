// A walk of i steps stays within i of its start.
// args: --engine absint --domain octagons
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

void walk(int steps) {
  if (steps < 0)
    return;
  int place = 0;
  for (int i = 0; i < steps; i++) {
    if (__VERIFIER_nondet_int())
      place++;
    else
      place--;
  }
  assert(-steps <= place && place <= steps);
}
