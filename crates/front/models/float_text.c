/* Decimal text to floating point. The value is worked out in `long double` with a bound on its
 * error; in the rare case that this leaves the rounding open, the model gives up. */

#include "model.h"

#define GIVE_UP() __invar_unsupported("Invar cannot convert this text to floating point exactly")

struct decimal {
    long double value;
    /* How many roundings went into `value`. */
    unsigned roundings;
    /* The text was `digits` times ten to the `exponent`, unless more digits were dropped. */
    unsigned long long digits;
    long long exponent;
    _Bool is_negative;
};

static _Bool starts_with(const char *text, const char *word) {
    for (size_t i = 0; word[i] != 0; i++)
        if ((text[i] | 32) != word[i]) return 0;
    return 1;
}

/* Gives the length of the exponent part, such as `e-3`, and adds its value. */
static size_t read_exponent(const char *text, long long *exponent) {
    if ((text[0] | 32) != 'e') return 0;
    size_t start = text[1] == '-' || text[1] == '+' ? 2 : 1, i = start;
    unsigned value = 0;
    for (; IS_DIGIT(text[i]); i++)
        if (value < 100000000) value = value * 10 + (text[i] & 15);
    *exponent += text[1] == '-' ? -(long long)value : value;
    return i == start ? 0 : i;
}

/* Gives the length of the number, which has no sign, or 0 if there is none. */
static size_t read_magnitude(const char *text, struct decimal *number) {
    if (starts_with(text, "nan(") || starts_with(text, "0x")) GIVE_UP();
    if (starts_with(text, "inf") || starts_with(text, "nan")) {
        number->value = (text[0] | 32) == 'i' ? __builtin_inff() : __builtin_nanf("");
        return starts_with(text, "infinity") ? 8 : 3;
    }
    size_t i = 0;
    _Bool has_point = 0;
    for (; IS_DIGIT(text[i]) || (text[i] == '.' && !has_point); i++) {
        if (text[i] == '.') {
            has_point = 1;
        } else if (number->digits < 1844674407370955160) {
            number->digits = number->digits * 10 + (text[i] & 15);
            number->exponent -= has_point;
        } else {
            if (text[i] != '0') number->roundings = 10;
            number->exponent += !has_point;
        }
    }
    if (i == has_point) return 0;
    i += read_exponent(text + i, &number->exponent);

    number->value = number->digits;
    long long left = number->exponent < 0 ? -number->exponent : number->exponent;
    if (left > 5000) left = 5000;
    while (left > 0 && number->digits != 0) {
        /* Powers of ten are exact up to the 27th. */
        long double power = 1;
        for (unsigned step = 0; step < 27 && left > 0; step++, left--) power *= 10;
        number->value = number->exponent < 0 ? number->value / power : number->value * power;
        number->roundings++;
    }
    return i;
}

static void read_decimal(const char *text, char **end, struct decimal *number) {
    size_t i = 0;
    while (IS_SPACE(text[i])) i++;
    _Bool is_negative = text[i] == '-';
    if (is_negative || text[i] == '+') i++;
    size_t length = read_magnitude(text + i, number);
    number->is_negative = is_negative && length > 0;
    if (end != NULL) *end = (char *)text + (length > 0 ? i + length : 0);
}

/* Both ends of the interval that holds the exact value must round to the same number. */
#define RETURN_ROUNDED(type, least_normal) \
    long double error = number.roundings * 0x1p-62L; \
    type result = number.value * (1 - error); \
    if (result == result && result != (type)(number.value * (1 + error))) GIVE_UP(); \
    if (number.digits != 0 && (result < least_normal || result == __builtin_inff())) __invar_errno = ERANGE; \
    return number.is_negative ? -result : result

double strtod(const char *text, char **end) {
    struct decimal number = {0};
    read_decimal(text, end, &number);
    /* With exact operands, one operation in `double` rounds rightly. */
    if (number.roundings == 1 && number.digits <= 1ULL << 53 && number.exponent >= -22 && number.exponent <= 22) {
        double power = 1, digits = number.digits;
        for (long long i = 0; i < number.exponent || i < -number.exponent; i++) power *= 10;
        number.value = number.exponent < 0 ? digits / power : digits * power;
        number.roundings = 0;
    }
    RETURN_ROUNDED(double, 0x1p-1022);
}

float strtof(const char *text, char **end) {
    struct decimal number = {0};
    read_decimal(text, end, &number);
    RETURN_ROUNDED(float, 0x1p-126f);
}

long double strtold(const char *text, char **end) {
    struct decimal number = {0};
    read_decimal(text, end, &number);
    if (number.roundings > 1) GIVE_UP();
    return number.is_negative ? -number.value : number.value;
}

double atof(const char *text) {
    return strtod(text, NULL);
}
