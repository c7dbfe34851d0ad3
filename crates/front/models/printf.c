#include "format.h"

int __invar_printed_length(const char *, int);

/* The flags of `__invar_print`. */
static int flag_of(char c) {
    return c == '-' ? 1 : c == '+' ? 2 : c == ' ' ? 4 : c == '#' ? 8 : c == '0' ? 16 : 0;
}

#define EMIT(conversion, value) \
    total += sink == TO_MEMORY \
        ? __invar_print(conversion, flags, width, precision, value, TO_MEMORY, to + used, capacity - used) \
        : PRINT(sink, conversion, flags, width, precision, value)
#define CASE(conversion, value) case conversion: EMIT(conversion, value); break

/* To memory, it writes at most `size` bytes, the terminator included. */
static int print(int sink, char *to, size_t size, const char *format, va_list arguments) {
    ASSUME_ARGUMENTS_FIT();
    size_t total = 0, capacity = size > 0 ? size - 1 : 0;
    for (size_t i = 0; format[i] != 0; i++) {
        size_t used = total < capacity ? total : capacity;
        int flags = 0, width = 0, precision = -1, character = format[i];
        char conversion = 'c', length = 0;
        if (character == '%' && format[++i] != '%') {
            for (; flag_of(format[i]) != 0 || format[i] == '\''; i++) flags |= flag_of(format[i]);
            width = format[i] == '*' ? (i++, NEXT(int)) : read_count(format, &i);
            if (width < 0) flags |= 1, width = -width;
            if (format[i] == '.') precision = format[++i] == '*' ? (i++, NEXT(int)) : read_count(format, &i);
            length = read_length(format, &i);
            conversion = format[i];
            if (conversion == 'c') character = NEXT(int);
        }

        long long integer = 0;
        unsigned long long natural = 0;
        long double real = 0;
        const char *text = NULL;
        switch (conversion) {
        case 'd': case 'i':
            integer = length == 'L' ? NEXT(long long) : length == 'l' ? NEXT(long) : NEXT(int);
            integer = length == 'H' ? (signed char)integer : length == 'h' ? (short)integer : integer;
            break;
        case 'u': case 'o': case 'x': case 'X':
            natural = length == 'L' ? NEXT(unsigned long long) : length == 'l' ? NEXT(unsigned long) : NEXT(unsigned);
            natural = length == 'H' ? (unsigned char)natural : length == 'h' ? (unsigned short)natural : natural;
            break;
        case 'f': case 'F': case 'e': case 'E': case 'g': case 'G':
            real = length == 'L' ? NEXT(long double) : NEXT(double);
            break;
        case 's':
            text = NEXT(const char *);
            precision = __invar_printed_length(text, precision);
            break;
        case 'p':
            text = NEXT(const char *);
            break;
        }
        if (conversion == '$' || conversion == 'm' || (conversion | 32) == 'a' || (length == 'l' && (conversion == 'c' || conversion == 's')))
            __invar_unsupported("Invar cannot model this conversion in a format that it reads at run time");

        switch (conversion) {
        case 'i':
        CASE('d', integer);
        CASE('u', natural); CASE('o', natural); CASE('x', natural); CASE('X', natural);
        CASE('f', real); CASE('F', real); CASE('e', real); CASE('E', real); CASE('g', real); CASE('G', real);
        CASE('c', character); CASE('s', text); CASE('p', text);
        }
        if (conversion == 'n') store_integer(NEXT(void *), length, total & INT_MAX);
        CHECK_FORMAT(conversion == 'n' || conversion == 'c' || conversion == 's' || conversion == 'p' || conversion == 'd'
                     || conversion == 'i' || conversion == 'u' || conversion == 'o' || (conversion | 32) == 'x'
                     || ((conversion | 32) >= 'e' && (conversion | 32) <= 'g'));
    }
    if (size > 0) to[total < capacity ? total : capacity] = 0;
    return total <= INT_MAX ? (int)total : -1;
}

int vprintf(const char *format, va_list arguments) {
    return print(TO_STDOUT, NULL, 0, format, arguments);
}

int vfprintf(FILE *stream, const char *format, va_list arguments) {
    return print(__invar_output_sink(stream), NULL, 0, format, arguments);
}

int vsprintf(char *to, const char *format, va_list arguments) {
    return print(TO_MEMORY, to, SIZE_MAX, format, arguments);
}

int vsnprintf(char *to, size_t size, const char *format, va_list arguments) {
    return print(TO_MEMORY, to, size, format, arguments);
}
