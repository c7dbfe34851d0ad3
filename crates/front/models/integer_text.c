#include "model.h"

typedef unsigned long long bits;

/* 36 for what is no digit in any base. */
static unsigned digit_value(char c) {
    return IS_DIGIT(c) ? c & 15 : (c | 32) >= 'a' && (c | 32) <= 'z' ? (c & 31) + 9u : 36;
}

/* Reads a number of a type whose greatest value is `greatest`, and gives its bits. */
static bits read_integer(const char *text, char **end, int radix, bits greatest, _Bool is_signed) {
    if (radix < 0 || radix == 1 || radix > 36) {
        __invar_errno = EINVAL;
        return 0;
    }
    unsigned base = radix;
    size_t i = 0;
    while (IS_SPACE(text[i])) i++;
    _Bool is_negative = text[i] == '-';
    if (is_negative || text[i] == '+') i++;
    if ((base == 0 || base == 16) && text[i] == '0' && (text[i + 1] | 32) == 'x' && digit_value(text[i + 2]) < 16) {
        base = 16;
        i += 2;
    } else if (base == 0) {
        base = text[i] == '0' ? 8 : 10;
    }

    size_t start = i;
    bits limit = greatest + (is_signed && is_negative), value = 0;
    _Bool is_too_large = 0;
    for (unsigned digit; (digit = digit_value(text[i])) < base; i++) {
        if (value > (limit - digit) / base) is_too_large = 1;
        value = value * base + digit;
    }
    if (end != NULL) *end = (char *)text + (i == start ? 0 : i);
    if (is_too_large) {
        __invar_errno = ERANGE;
        return is_signed && is_negative ? -limit : limit;
    }
    return is_negative ? -value : value;
}

/* This does not rely on wrapping, which unbounded integers do not do. */
static long long with_sign(bits value) {
    return value > __LONG_LONG_MAX__ ? -1 - (long long)(~value & __LONG_LONG_MAX__) : (long long)value;
}

long strtol(const char *text, char **end, int base) {
    return with_sign(read_integer(text, end, base, __LONG_MAX__, 1));
}

long long strtoll(const char *text, char **end, int base) {
    return with_sign(read_integer(text, end, base, __LONG_LONG_MAX__, 1));
}

unsigned long strtoul(const char *text, char **end, int base) {
    return read_integer(text, end, base, -1UL, 0);
}

unsigned long long strtoull(const char *text, char **end, int base) {
    return read_integer(text, end, base, -1ULL, 0);
}

__INTMAX_TYPE__ strtoimax(const char *text, char **end, int base) {
    return strtoll(text, end, base);
}

__UINTMAX_TYPE__ strtoumax(const char *text, char **end, int base) {
    return strtoull(text, end, base);
}

int atoi(const char *text) {
    return strtol(text, NULL, 10);
}

long atol(const char *text) {
    return strtol(text, NULL, 10);
}

long long atoll(const char *text) {
    return strtoll(text, NULL, 10);
}
