#include <assert.h>

int larger(int a, int b) {
    int most = a/2 > b/2 ? a : b; // TODO
    assert(most >= a && most >= b);
    assert(most == a || most == b);
    return most;
}
