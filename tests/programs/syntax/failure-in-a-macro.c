#include <assert.h>
#include <limits.h>

#define TWICE(x) ((x) * 2)
#define ID(x) x

int main(void) {
    int zero = 0, n = unknown();
    if (n == INT_MAX)
        return TWICE( // violated: overflow
            n);
    return ID(
        n / zero); // violated: division-by-zero
}
