// There are never more heads than tosses.
// An octagon can say so, and a box cannot.
#include <assert.h>
#include <stdlib.h>

int main(void) {
    int tosses = 0, heads = 0;
    while (tosses < 10) {
        tosses++;
        if (rand() % 2)
            heads++;
    }
    assert(heads <= tosses);
}
