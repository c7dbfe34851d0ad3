// The last round's decision gives each phase of a loop an invariant of its own.
// args: --engine absint
#include <assert.h>

int main(void) {
  int x = 0, y = 5000000;
  while (x < 10000000) {
    if (x >= 5000000)
      y++;
    x++;
  }
  assert(y == 10000000);
}
