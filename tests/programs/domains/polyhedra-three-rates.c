// The hull of three kinds of step has a side that no condition of the program names.
// args: --engine absint --domain polyhedra
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int time = 0, work = 0, heat = 0;
  while (time < 10000) {
    time++;
    if (__VERIFIER_nondet_int()) {
      work += 7;
      heat += 5;
    } else if (__VERIFIER_nondet_int()) {
      heat += 1;
    }
  }
  int cost = 7 * heat;
  assert(cost >= 5 * work);
  assert(cost <= 4 * work + 70000);
  return 0;
}
