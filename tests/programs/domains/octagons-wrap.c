// A sum that may wrap is not above its operand.
// args: --engine absint --domain octagons
#include <assert.h>

void next(unsigned x) {
  unsigned y = x + 1;
  assert(y > x); // unknown
}

void next_below(unsigned x, unsigned limit) {
  if (x < limit) {
    unsigned y = x + 1;
    assert(y > x && y <= limit);
  }
}
