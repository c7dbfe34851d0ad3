#include "model.h"

typedef int (*comparison)(const void *, const void *);

/* Binary insertion. It is stable, as glibc's merge sort is. */
void qsort(void *array, size_t count, size_t size, comparison compare) {
    if (count < 2 || size == 0) return;
    char *bytes = array;
    char held[size];
    for (size_t i = 1; i < count; i++) {
        size_t low = 0, high = i;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (compare(bytes + middle * size, bytes + i * size) <= 0) low = middle + 1;
            else high = middle;
        }
        __invar_copy(held, bytes + i * size, size);
        __invar_copy(bytes + (low + 1) * size, bytes + low * size, (i - low) * size);
        __invar_copy(bytes + low * size, held, size);
    }
}

/* It probes where glibc does, and so finds the same of several equal elements. */
void *bsearch(const void *key, const void *array, size_t count, size_t size, comparison compare) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const char *element = (const char *)array + middle * size;
        int order = compare(key, element);
        if (order == 0) return (void *)element;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return NULL;
}
