// Signed integers do not overflow, and unsigned ones still wrap.
// args: --integers math
#include <assert.h>

int main(void) {
  int big = 2147483647;
  big = big * big * big;
  unsigned wraps = 4294967295u;
  assert(big / 2147483647 / 2147483647 == 2147483647 && (1 << 100) > 0 && wraps + 1 == 0);
}
