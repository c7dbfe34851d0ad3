// Whether this loop ends is not known, so the failure behind it is only a candidate.
// args: --fuel 20000000
#include <assert.h>

int main(void) {
  int x = 10;
  unsigned long state = 1;
  while (state != 12345)
    state = state * state + 3 * state + 1 + (state >> 7);
  assert(x <= 0); // unknown
  return 0;
}
