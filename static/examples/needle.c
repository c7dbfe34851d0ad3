// One key in four thousand million opens it.
// Random tests miss it, and a solver does not.
#include <assert.h>

void door(unsigned key) {
    unsigned mixed = (key ^ key >> 15) * 40503u;
    assert(mixed != 0xC0FFEEu);
}
