// The assertion needs little of this. See
// what is left after each stage.
#include <assert.h>

unsigned next(void);

static unsigned mix(unsigned hash, unsigned x) {
    return hash * 31 + x;
}

unsigned ledger(void) {
    unsigned hash = 0, large = 0;
    for (unsigned row = 0; row < 50; row++) {
        unsigned amount = next();
        hash = mix(hash, amount);
        if (amount > 1000)
            large++;
    }
    assert(large <= 50);
    return hash;
}
