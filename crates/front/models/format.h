/* What the models of `printf` and `scanf` share. They serve formats that are read at run time. */

#include "stream.h"

typedef __builtin_va_list va_list;
#define NEXT(type) __builtin_va_arg(arguments, type)

#define CHECK_FORMAT(holds) __invar_check("format", holds, "the format has a conversion that C does not know")
#define ASSUME_ARGUMENTS_FIT() __invar_assumption("arguments fit a format that is read at run time")

/* A width or a precision. */
static int read_count(const char *format, size_t *at) {
    unsigned count = 0;
    for (; IS_DIGIT(format[*at]); ++*at)
        count = count < INT_MAX / 10 ? count * 10 + (format[*at] & 15) : INT_MAX;
    return count & INT_MAX;
}

/* A length modifier: `H` for `hh`, `L` for `ll` and its like, `l` for all as wide as `long`. */
static char read_length(const char *format, size_t *at) {
    char first = format[*at];
    if (first != 'h' && first != 'l' && first != 'L' && first != 'q' && first != 'j' && first != 'z' && first != 't')
        return 0;
    ++*at;
    if ((first == 'h' || first == 'l') && format[*at] == first) {
        ++*at;
        return first == 'h' ? 'H' : 'L';
    }
    return first == 'z' || first == 't' ? 'l' : first == 'j' || first == 'q' ? 'L' : first;
}

static void store_integer(void *to, char length, long long value) {
    if (length == 'H') *(signed char *)to = value;
    else if (length == 'h') *(short *)to = value;
    else if (length == 'l') *(long *)to = value;
    else if (length == 'L') *(long long *)to = value;
    else *(int *)to = value;
}
