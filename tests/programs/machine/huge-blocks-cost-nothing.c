// args: --engine testing
#include <assert.h>
#include <stdlib.h>

static char table[4000000000];

int main(void) {
    long *heap = calloc(1ul << 32, sizeof *heap);
    if (!heap) return 0;
    heap[4000000000] = table[3999999999] + 5;
    assert(heap[4000000000] == 5 && heap[123456789] == 0);
    free(heap);
}
