#include "model.h"

/* Under a property allocation never fails, whatever the size. */
#ifdef __INVAR_PROPERTY__
#define FAILS(size) 0
#define REFUSE_IF(condition) __invar_assume(!(condition))
#else
#define FAILS(size) (((size) > __PTRDIFF_MAX__ || __invar_allocation_fails()) && (__invar_errno = ENOMEM))
#define REFUSE_IF(condition) if (condition) return __invar_errno = ENOMEM, NULL
#endif

void *malloc(size_t size) {
    if (FAILS(size)) return NULL;
    return __invar_allocate(size);
}

void free(void *block) {
    __invar_free(block);
}

void *calloc(size_t count, size_t size) {
    REFUSE_IF(size != 0 && count > SIZE_MAX / size);
    size_t total = count * size;
    if (FAILS(total)) return NULL;
    void *block = __invar_allocate(total);
    __invar_fill(block, 0, total);
    return block;
}

/* The block always moves: a program may not use the old pointer even when it does not. */
void *realloc(void *old, size_t size) {
    __invar_check_freeable(old);
    if (old != NULL && size == 0) {
        __invar_free(old);
        return NULL;
    }
    if (FAILS(size)) return NULL;
    void *block = __invar_allocate(size);
    if (old != NULL) {
        size_t kept = __invar_block_size(old);
        if (size < kept) __invar_copy(block, old, size);
        else __invar_copy(block, old, kept);
        __invar_free(old);
    }
    return block;
}

void *reallocarray(void *old, size_t count, size_t size) {
    REFUSE_IF(size != 0 && count > SIZE_MAX / size);
    return realloc(old, count * size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    void *block = malloc(size);
    if (alignment > 16 && (size_t)block % alignment != 0)
        __invar_unsupported("Invar cannot model a block that is aligned to more than 16 bytes");
    return block;
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) return EINVAL;
    void *block = aligned_alloc(alignment, size);
    if (block == NULL) return ENOMEM;
    *result = block;
    return 0;
}

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    if (copy != NULL) __invar_copy(copy, text, size);
    return copy;
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy == NULL) return NULL;
    __invar_copy(copy, text, length);
    copy[length] = 0;
    return copy;
}

/* `__GFP_ZERO`, as Linux 2.6 and 3 number it. */
#define ZEROED 0x8000u

void *kmalloc(size_t size, unsigned flags) {
    if (FAILS(size)) return NULL;
    void *block = __invar_allocate(size);
    if (flags & ZEROED) __invar_fill(block, 0, size);
    return block;
}

void *kzalloc(size_t size, unsigned flags) {
    return kmalloc(size, ZEROED);
}

void kfree(const void *block) {
    __invar_free((void *)block);
}
