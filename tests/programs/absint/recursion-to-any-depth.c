// Each activation keeps its own variables, however deep the recursion goes.
// args: --engine absint --domain intervals
#include <assert.h>
unsigned __VERIFIER_nondet_uint(void);

static int is_odd(unsigned n);
static int is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
static int is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

static int nest(unsigned depth) {
  int mine = 0, row[2] = {1, 2};
  if (depth > 0) {
    mine = 7;
    nest(depth - 1);
    assert(mine == 7 && row[1] == 2);
  }
  return mine;
}

int main(void) {
  assert(is_even(__VERIFIER_nondet_uint()) <= 1);
  assert(nest(__VERIFIER_nondet_uint()) == 0); // unknown
  return 0;
}
