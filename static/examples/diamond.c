// No one condition bounds x or y. The
// solver finds the best box for all four.
#include <assert.h>

/*@ requires 4 <= x + y <= 12
        && -3 <= x - y <= 3; */
void inside(int x, int y) {
    assert(x >= 1 && x <= 7);
}
