// Each row is a point of the program, and
// each column a round of the iteration.
#include <assert.h>

int main(void) {
    int x = 1;
    while (x < 1000)
        x = 2 * x;
    assert(x < 2000);
}
