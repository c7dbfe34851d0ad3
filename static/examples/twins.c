// This is correct, but intervals bound each
// variable alone and cannot say x == y.
// Remove the Intervals chip to get a proof.
#include <assert.h>

void twins(unsigned n) {
    unsigned x = 0, y = 0;
    while (x < n) {
        x++;
        y++;
    }
    assert(x == y);
}
