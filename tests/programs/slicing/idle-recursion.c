// The recursion ends, since `n` only falls, and is skipped on the way to the bug.
#include <assert.h>

static unsigned paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }

int main(void) {
  int x = 10;
  unsigned noise = paths(90);
  assert(x <= 0); // violated: assertion // says: leaves out the recursion on line 4
  return noise > 7;
}
