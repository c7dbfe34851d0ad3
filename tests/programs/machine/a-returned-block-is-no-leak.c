// args: --engine testing
#include <stdlib.h>

int *make(void) {
    return malloc(sizeof(int));
}

void forget(void) {
    malloc(1); // violated: leak
}
