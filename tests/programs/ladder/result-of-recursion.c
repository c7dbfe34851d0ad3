// A summary relates a recursive function's result to its arguments.
// args: --engine absint
#include <assert.h>

static int add(int m, int n) { return n == 0 ? m : add(m, n - 1) + 1; }

void sums(short a, unsigned short b) {
  int sum = add(a, b);
  assert(sum == a + b);
  assert(sum == a - b); // unknown
}
