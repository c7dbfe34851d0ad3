// args: --engine testing
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

static uintptr_t tagged;

static void swap(void *a, void *b, size_t size) {
    for (char *p = a, *q = b; size--; p++, q++) {
        char kept = *p;
        *p = *q;
        *q = kept;
    }
}

int main(void) {
    int x = 1, y = 2, *p = &x, *q = &y;
    swap(&p, &q, sizeof p);
    assert(*p == 2 && *q == 1);
    int *block = malloc(2 * sizeof *block);
    if (!block) return 0;
    block[1] = 7;
    tagged = ((uintptr_t)block + sizeof *block) | 1;
    assert(*(int *)(tagged & ~(uintptr_t)1) == 7 && (tagged & 1));
}
