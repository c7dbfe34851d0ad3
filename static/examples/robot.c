// The robot's strides keep it on a lattice,
// so it never falls into the pit at (7, 5).
#include <assert.h>
#include <stdlib.h>

int main(void) {
    int x = 0, y = 0;
    while (x < 12 && y < 12) {
        if (rand() % 2)
            x += 2;
        else
            y += 3;
        assert(x != 7 || y != 5);
    }
}
