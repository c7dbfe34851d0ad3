#include <assert.h>
#include <stdlib.h>

int climb(int floors) {
    int at = 0;
    while (at < floors)
        at++;
    return at;
}

int main(void) {
    assert(climb(rand() % 51) <= 50);
    assert(climb(7) == 7);
}
