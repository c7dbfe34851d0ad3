// Start from no predicates, or guess your own.
// Which one gives a proof in a single round?
#include <assert.h>

void seesaw(unsigned total) {
    unsigned left = total, right = 0;
    while (left > 0) {
        left--;
        right++;
    }
    assert(right == total);
}
