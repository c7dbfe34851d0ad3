#include <assert.h>
#include <stdlib.h>

// Three for the price of two.
int offer(int price) {
    int full = 3 * price;
    int total = 2 * price;
    assert(total >= 0);
    return total;
}

int main(void) {
    offer(rand() % 101);
    assert(offer(7) == 14);
    assert(offer(100) == 200);
}
