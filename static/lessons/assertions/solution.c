#include <assert.h>

int larger(int a, int b) {
    int most = a > b ? a : b;
    assert(most >= a && most >= b);
    assert(most == a || most == b);
    return most;
}
