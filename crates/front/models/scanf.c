/* `scanf` as a parser: for strings, for a plain run, and for formats that are read at run time. */

#include "format.h"

long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double strtod(const char *, char **);
long double strtold(const char *, char **);

#define LONGEST_NUMBER 400

struct reader {
    _Bool is_stdin;
    const char *text;
    size_t taken;
    /* How many characters the field may still take. */
    size_t room;
    /* The characters of the number that is being read. */
    char *number;
    size_t length;
};

static int peek(struct reader *in) {
    if (in->room == 0) return EOF;
    if (in->is_stdin) return ungetc(getchar(), STDIN);
    unsigned char c = in->text[in->taken];
    return c == 0 ? EOF : c;
}

static int take(struct reader *in) {
    int c = in->is_stdin ? getchar() : in->text[in->taken];
    in->taken++;
    in->room--;
    return c;
}

static void skip_spaces(struct reader *in) {
    for (int c; c = peek(in), IS_SPACE(c);) take(in);
}

/* Takes the next character into the number if it is in a range, whatever its case. */
static _Bool accept(struct reader *in, char least, char greatest) {
    int c = peek(in);
    if (TO_LOWER(c) < least || TO_LOWER(c) > greatest) return 0;
    if (in->length >= LONGEST_NUMBER) __invar_unsupported("Invar cannot model a number of more than 400 characters");
    in->number[in->length++] = take(in);
    in->number[in->length] = 0;
    return 1;
}

#define ACCEPT(c) accept(in, c, c)

static _Bool accept_digits(struct reader *in, int base) {
    size_t start = in->length;
    while (accept(in, '0', base == 8 ? '7' : '9') || (base == 16 && accept(in, 'a', 'f'))) {}
    return in->length > start;
}

static _Bool scan_integer(struct reader *in, char conversion, char length, void *to, _Bool is_stored) {
    int base = conversion == 'i' ? 0 : conversion == 'o' ? 8 : (conversion | 32) == 'x' ? 16 : 10;
    ACCEPT('-') || ACCEPT('+');
    _Bool has_zero = ACCEPT('0');
    if (has_zero && (base == 0 || base == 16) && ACCEPT('x')) base = 16;
    if (base == 0) base = has_zero ? 8 : 10;
    if (!accept_digits(in, base) && !has_zero) return 0;
    long long value;
    if (conversion == 'd' || conversion == 'i')
        value = length == 'L' ? strtoll(in->number, NULL, base) : strtol(in->number, NULL, base);
    else
        value = length == 'L' ? strtoull(in->number, NULL, base) : strtoul(in->number, NULL, base);
    if (is_stored) store_integer(to, length, value);
    return 1;
}

static _Bool scan_real(struct reader *in, char length, void *to, _Bool is_stored) {
    ACCEPT('-') || ACCEPT('+');
    if (ACCEPT('n')) {
        if (!(ACCEPT('a') && ACCEPT('n'))) return 0;
    } else if (ACCEPT('i')) {
        if (!(ACCEPT('n') && ACCEPT('f'))) return 0;
        if (ACCEPT('i') && !(ACCEPT('n') && ACCEPT('i') && ACCEPT('t') && ACCEPT('y'))) return 0;
    } else {
        _Bool has_zero = ACCEPT('0');
        if (has_zero && ACCEPT('x')) __invar_unsupported("Invar cannot model reading a hexadecimal floating-point number");
        _Bool has_digits = accept_digits(in, 10) || has_zero;
        if (ACCEPT('.') && accept_digits(in, 10)) has_digits = 1;
        if (!has_digits) return 0;
        if (ACCEPT('e')) ACCEPT('-') || ACCEPT('+'), accept_digits(in, 10);
    }
    if (is_stored && length == 'L') *(long double *)to = strtold(in->number, NULL);
    else if (is_stored && length == 'l') *(double *)to = strtod(in->number, NULL);
    else if (is_stored) *(float *)to = strtof(in->number, NULL);
    return 1;
}

/* `set` is what stands between the brackets of `%[`. */
static _Bool is_in_set(int c, const unsigned char *set, size_t size) {
    _Bool is_negated = set[0] == '^';
    for (size_t i = is_negated; i < size; i++) {
        _Bool is_range = set[i] == '-' && i > is_negated && i + 1 < size && set[i - 1] <= set[i + 1];
        if (is_range ? c >= set[i - 1] && c <= set[i + 1] : c == set[i]) return !is_negated;
    }
    return is_negated;
}

static _Bool scan_text(struct reader *in, char conversion, const char *set, size_t size, char *to, _Bool is_stored) {
    size_t length = 0;
    for (int c; (c = peek(in)) != EOF; length++) {
        if (conversion == 's' ? IS_SPACE(c) : conversion == '[' && !is_in_set(c, (const unsigned char *)set, size)) break;
        take(in);
        if (!is_stored) continue;
        to[length] = c;
        __invar_check_room(length + (conversion == 'c' ? 1 : 2));
    }
    if (length > 0 && is_stored && conversion != 'c') to[length] = 0;
    return length > 0;
}

#define FAILED(stored) (-2 - (stored))

/* Gives how many conversions were stored, as `FAILED` of that if it stopped early, or else `EOF`. */
static int scan(_Bool is_stdin, const char *text, const char *format, va_list arguments) {
    char number[LONGEST_NUMBER + 1];
    struct reader reader = {is_stdin, text, 0, 0, number, 0}, *in = &reader;
    int stored = 0;
    for (size_t i = 0; format[i] != 0; i++) {
        in->room = SIZE_MAX;
        in->length = 0;
        if (IS_SPACE(format[i])) {
            skip_spaces(in);
            continue;
        }
        if (format[i] != '%' || format[i + 1] == '%') {
            if (format[i] == '%') i++, skip_spaces(in);
            int c = peek(in);
            if (c != (unsigned char)format[i]) return c == EOF && stored == 0 ? EOF : FAILED(stored);
            take(in);
            continue;
        }

        _Bool is_stored = format[++i] != '*';
        if (!is_stored) i++;
        int width = read_count(format, &i);
        char length = read_length(format, &i), conversion = format[i];
        _Bool is_text = conversion == 'c' || conversion == 's' || conversion == '[';
        _Bool is_real = (conversion | 32) == 'a' || ((conversion | 32) >= 'e' && (conversion | 32) <= 'g');
        if (conversion == '$' || conversion == 'm' || conversion == 'p' || (is_text && length != 0))
            __invar_unsupported("Invar cannot model this conversion of `scanf`");
        CHECK_FORMAT(is_text || is_real || conversion == 'n' || conversion == 'd' || conversion == 'i'
                     || conversion == 'u' || conversion == 'o' || (conversion | 32) == 'x');
        size_t set = i + 1;
        if (conversion == '[') {
            i = set + (format[set] == '^');
            do CHECK_FORMAT(format[i] != 0);
            while (format[++i] != ']');
        }
        void *to = is_stored ? NEXT(void *) : NULL;
        if (conversion == 'n') {
            if (is_stored) store_integer(to, length, in->taken & INT_MAX);
            continue;
        }

        if (conversion != 'c' && conversion != '[') skip_spaces(in);
        if (peek(in) == EOF) return stored == 0 ? EOF : FAILED(stored);
        in->room = width > 0 ? width : conversion == 'c' ? 1 : SIZE_MAX;
        _Bool is_matched = is_text ? scan_text(in, conversion, format + set, i - set, to, is_stored)
                         : is_real ? scan_real(in, length, to, is_stored)
                                   : scan_integer(in, conversion, length, to, is_stored);
        if (!is_matched) return FAILED(stored);
        if (is_stored && stored < INT_MAX - 2) stored++;
    }
    return stored;
}

int __invar_parse_stdin(const char *format, va_list arguments) {
    int result = scan(1, NULL, format, arguments);
    ASSUME_SUCCESS(result >= 0);
    return result < EOF ? FAILED(result) : result;
}

int __invar_parse_string(const char *text, const char *format, va_list arguments) {
    /* glibc measures the whole string first. */
    strlen(text);
    int result = scan(0, text, format, arguments);
    return result < EOF ? FAILED(result) : result;
}

int vscanf(const char *format, va_list arguments) {
    ASSUME_ARGUMENTS_FIT();
    return __invar_parse_stdin(format, arguments);
}

int vfscanf(FILE *stream, const char *format, va_list arguments) {
    __invar_expect_stdin(stream);
    return vscanf(format, arguments);
}

int vsscanf(const char *text, const char *format, va_list arguments) {
    ASSUME_ARGUMENTS_FIT();
    return __invar_parse_string(text, format, arguments);
}
