// A small index is split into its values, as in Mauborgne and Rival's interpolation example.
// args: --engine absint --domain intervals,partitions
#include <assert.h>

static const int low[4] = {0, 10, 20, 30}, high[4] = {5, 15, 25, 35};

void look_up(int i) {
  if (i < 0 || i > 3)
    return;
  int width = high[i] - low[i];
  assert(width == 5);
}
