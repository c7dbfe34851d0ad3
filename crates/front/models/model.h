/* What every model may use.
 *
 * A model is found by the line on which its definition starts, in the first column. What it uses
 * from another file must be declared. Counters are unsigned, so that no overflow check arises, and
 * loops count an index upwards, which an interval analysis follows. */

typedef __SIZE_TYPE__ size_t;

#define NULL ((void *)0)
#define INT_MAX 2147483647
#define SIZE_MAX __SIZE_MAX__

extern int __invar_errno;
#define ENOMEM 12
#define EINVAL 22
#define EDOM 33
#define ERANGE 34

#define IS_SPACE(c) ((c) == ' ' || ((c) >= '\t' && (c) <= '\r'))
#define IS_DIGIT(c) ((c) >= '0' && (c) <= '9')
#define TO_LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) | 32 : (c))

/* Where C fixes only the sign of a result, this is its size: glibc's in a plain run, and any at all
 * if the caller could tell. */
#ifdef __INVAR_RUN__
#define MAGNITUDE(in_glibc) (in_glibc)
#else
#define MAGNITUDE(in_glibc) (__invar_is_sign_enough() ? 1 : __invar_input("environment", 1, INT_MAX))
#endif

/* C gives no meaning to most copies between bytes that overlap, and glibc may garble them. */
#if defined __INVAR_RUN__ || defined __INVAR_PROPERTY__
#define EXPECT_APART(to, from, size)
#else
#define EXPECT_APART(to, from, size) \
    if (__invar_same_block(to, from) && (to) != (from) \
        && (const char *)(to) < (const char *)(from) + (size) && (const char *)(from) < (const char *)(to) + (size)) \
        __invar_unsupported("the source and the destination of this copy may overlap, which only `memmove` allows")
#endif

size_t strlen(const char *);
size_t strnlen(const char *, size_t);
void *malloc(size_t);
