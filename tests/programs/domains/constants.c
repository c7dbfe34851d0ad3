// Constants survive a join only where both branches agree.
// args: --engine absint --domain constants
#include <assert.h>

void fold(int flag) {
  int width = 6, height;
  int side = 1;
  if (flag) {
    height = width + 1;
  } else {
    height = 7;
    side = 2;
  }
  assert(width * height == 42);
  assert(side < 3); // unknown
}
