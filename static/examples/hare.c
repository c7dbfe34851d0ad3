// The hare takes one to three steps for each of
// the tortoise's. No box or octagon holds that.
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
