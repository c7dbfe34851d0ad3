// Partitions give a recursive function a summary for each of its branches.
// args: --engine absint
#include <assert.h>

static int nested(int x) {
  if (x > 100)
    return x - 10;
  return nested(nested(x + 11));
}

void always(int x) {
  int result = nested(x);
  if (x <= 101)
    assert(result == 91);
  else
    assert(result == 91); // unknown
}
