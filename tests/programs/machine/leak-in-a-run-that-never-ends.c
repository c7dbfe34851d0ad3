// args: --engine testing
#include <stdlib.h>

int main(void) {
    int *held = malloc(4);
    {
        int *inner = malloc(8); // violated: leak // says: 8 bytes
        if (inner) *inner = 1;
    }
    for (;;) {}
    free(held); // never reached
}
