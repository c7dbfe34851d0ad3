// Is the lock ever taken twice? Step forward,
// and see refinement learn why it is not.
#include <assert.h>

void finish(void);

void drain(unsigned done) {
    unsigned seen;
    int locked = 0;
    do {
        assert(!locked);
        locked = 1;
        seen = done;
        if (unknown()) {
            locked = 0;
            done++;
        } else {
            finish();
        }
    } while (done != seen);
}
