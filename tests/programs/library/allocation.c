#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    assert(calloc(SIZE_MAX / 2 + 2, 2) == NULL && errno == ENOMEM);
    assert(malloc(SIZE_MAX) == NULL);
    char *copy = strndup("hello", 4);
    if (copy == NULL) return 1;
    char *shorter = realloc(copy, 2);
    if (shorter == NULL) {
        assert(strlen(copy) == 4);
        free(copy);
        return 1;
    }
    assert(shorter[1] == 'e');
    assert(realloc(shorter, 0) == NULL);
}
