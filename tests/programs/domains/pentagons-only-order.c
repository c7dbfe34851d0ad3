// Pentagons know which is smaller, and neither by how much nor any multiple.
// args: --engine absint --domain pentagons
#include <assert.h>

void order(short x, short y) {
  int twice = 2 * x;
  if (x + 5 <= y) {
    assert(x < y);
    assert(x + 2 <= y); // unknown
  }
  assert(twice == 2 * x); // unknown
}
