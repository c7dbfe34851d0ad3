#include "model.h"

void *memcpy(void *to, const void *from, size_t size) {
    EXPECT_APART(to, from, size);
    __invar_copy(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    __invar_copy(to, from, size);
    return to;
}

void bcopy(const void *from, void *to, size_t size) {
    __invar_copy(to, from, size);
}

void *memset(void *to, int byte, size_t size) {
    __invar_fill(to, (unsigned char)byte, size);
    return to;
}

void bzero(void *to, size_t size) {
    __invar_fill(to, 0, size);
}

void *memchr(const void *block, int wanted, size_t size) {
    const unsigned char *bytes = block;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)wanted) return (void *)&bytes[i];
    return NULL;
}

void *memccpy(void *to, const void *from, int last, size_t size) {
    const unsigned char *source = from;
    unsigned char *target = to;
    for (size_t i = 0; i < size; i++)
        if ((target[i] = source[i]) == (unsigned char)last) return &target[i + 1];
    return NULL;
}

/* For a string of `length` bytes that `sprintf` copies. */
void __invar_expect_apart(const char *to, const char *from, int length) {
    if (__invar_same_block(to, from) && to < from + length && from < to + length)
        __invar_unsupported("the text that this call prints may overlap the array that it prints to");
}
