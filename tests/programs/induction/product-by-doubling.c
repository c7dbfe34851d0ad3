// A polynomial invariant that no assertion states.
// args: --engine induction --integers math
#include <assert.h>
int multiply(int a, int b) {
    if (b < 0) return 0;
    int x = a, y = b, product = 0;
    while (y != 0) {
        if (y % 2 == 1) product += x;
        x *= 2;
        y /= 2;
    }
    assert(product == a * b);
    return product;
}
