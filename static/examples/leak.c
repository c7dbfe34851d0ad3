// Two buffers, and one way out too many.
#include <stdlib.h>

int main(void) {
    int *left = malloc(4 * sizeof(int));
    if (left == NULL)
        return 1;
    int *right = malloc(4 * sizeof(int));
    if (right == NULL) {
        return 1;
    }
    left[0] = right[0] = 7;
    free(right);
    free(left);
    return 0;
}
