#include <assert.h>

unsigned weight(void), age(void);

unsigned quote(void) {
    unsigned grams = weight();
    unsigned band = age() / 20;
    unsigned post = 2, wrap = 1, tip = 1;
    if (grams > 500)
        post = 5;
    if (band > 2)
        wrap = 3;
    if (post > 2)
        tip = 2;
    unsigned sum = post + wrap + tip; // TODO
    assert(sum <= 10);
    return sum;
}
