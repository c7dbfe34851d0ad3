// Copies a name to the heap.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char name[] = "Ada";
    char *copy = malloc(strlen(name));
    if (copy == NULL)
        return 1;
    strcpy(copy, name);
    printf("Hello, %s!\n", copy);
    free(copy);
    return 0;
}
