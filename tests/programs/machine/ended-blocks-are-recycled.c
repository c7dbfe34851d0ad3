// args: --engine testing
#include <stdlib.h>

static int scratch(int seed) {
    int cells[64];
    cells[seed % 64] = seed;
    return cells[seed % 64];
}

int main(void) {
    int *kept = malloc(sizeof *kept);
    if (!kept) return 0;
    free(kept);
    for (int i = 0; i < 50000; i++) scratch(i);
    return *kept; // violated: dangling // says: `kept` points to memory that was freed on line 13
}
