// A remembered condition says nothing once what it read has changed.
// args: --engine absint
#include <assert.h>
int __VERIFIER_nondet_int(void);

int main(void) {
  int x = __VERIFIER_nondet_int(), cell = __VERIFIER_nondet_int(), *alias = &cell;
  int was_positive = x > 0, cell_was_positive = cell > 0;
  x = __VERIFIER_nondet_int();
  *alias = __VERIFIER_nondet_int();
  if (was_positive)
    assert(x > 0); // unknown
  if (cell_was_positive)
    assert(cell > 0); // unknown
  return 0;
}
