#include <stdio.h>
#include <stdlib.h>

int main(void) {
    char small[4], open[2] = {'a', 'b'}, *none = NULL;
    FILE *closed = NULL;
    printf("%.2s", open);
    switch (rand() % 6) {
    case 0: sprintf(small, "%d", 1000); break; // violated: bounds
    case 1: snprintf(small, 8, "%s", "hello"); break; // violated: bounds
    case 2: printf("%s", open); break; // violated: bounds
    case 3: printf("%s", none); break; // violated: null-dereference
    case 4: puts(small); break; // violated: uninitialized
    case 5: fprintf(closed, "text"); break; // violated: null-dereference
    }
}
