// Each point of the program has an equation.
// The invariant is a solution of them all.
#include <assert.h>
#include <stdlib.h>

int main(void) {
    int degrees = 18;
    while (rand() % 8) {
        if (degrees < 21)
            degrees += 2;
        else
            degrees -= 1;
        assert(degrees <= 22);
    }
}
