#include "model.h"

#define RETURN_IF_DIFFERENT(a, b) \
    if (a < b) return -MAGNITUDE(b - a); \
    if (a > b) return MAGNITUDE(a - b)

int memcmp(const void *first, const void *second, size_t size) {
    const unsigned char *left = first, *right = second;
    if (size == 0) return 0;
    /* All of both ranges must exist, even past the first difference. A copy checks just that. */
    unsigned char last;
    __invar_copy(&last, &left[size - 1], 1);
    __invar_copy(&last, &right[size - 1], 1);
    for (size_t i = 0; i < size; i++) {
        unsigned char a = left[i], b = right[i];
        RETURN_IF_DIFFERENT(a, b);
    }
    return 0;
}

#define COMPARE_STRINGS(goes_on, fold) \
    for (size_t i = 0; goes_on; i++) { \
        unsigned char a = left[i], b = right[i]; \
        a = fold(a), b = fold(b); \
        RETURN_IF_DIFFERENT(a, b); \
        if (a == 0) break; \
    } \
    return 0

int strcmp(const char *left, const char *right) {
    COMPARE_STRINGS(, );
}

int strncmp(const char *left, const char *right, size_t most) {
    COMPARE_STRINGS(i < most, );
}

int strcasecmp(const char *left, const char *right) {
    COMPARE_STRINGS(, TO_LOWER);
}

int strncasecmp(const char *left, const char *right, size_t most) {
    COMPARE_STRINGS(i < most, TO_LOWER);
}
