// The hare is one to three times as fast.
// It takes a polyhedron to say so.
#include <assert.h>
#include <stdlib.h>

int main(void) {
    int tortoise = 0, hare = 0;
    while (tortoise < 8) {
        tortoise++;
        if (rand() % 2)
            hare += 3;
        else
            hare += 1;
    }
    assert(hare <= 24);
}
