#include <stdlib.h>
#include <string.h>

int main(void) {
    char local[4] = "", *block = calloc(4, 1), *larger;
    if (block == NULL) return 1;
    switch (rand() % 5) {
    case 0: larger = realloc(local, 8); break; // violated: invalid-free
    case 1: larger = realloc(block + 1, 8); break; // violated: invalid-free
    case 2: strdup("lost"); break; // violated: leak
    default:
        if ((larger = realloc(block, 8)) == NULL) break;
        if (rand() % 2) return block[0]; // violated: dangling
        return larger[4]; // violated: uninitialized
    }
    free(block);
}
