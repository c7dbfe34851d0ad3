/* The checks of the operators are those of the functions. In a model a negation wraps, so `abs`
 * subtracts: the least value has no absolute value. */

int abs(int value) {
    return value < 0 ? 0 - value : value;
}

typedef struct { int quot, rem; } div_t;

div_t div(int dividend, int divisor) {
    return (div_t){dividend / divisor, dividend % divisor};
}

long labs(long value) {
    return value < 0 ? 0 - value : value;
}

typedef struct { long quot, rem; } ldiv_t;

ldiv_t ldiv(long dividend, long divisor) {
    return (ldiv_t){dividend / divisor, dividend % divisor};
}

long long llabs(long long value) {
    return value < 0 ? 0 - value : value;
}

typedef struct { long long quot, rem; } lldiv_t;

lldiv_t lldiv(long long dividend, long long divisor) {
    return (lldiv_t){dividend / divisor, dividend % divisor};
}

__INTMAX_TYPE__ imaxabs(__INTMAX_TYPE__ value) {
    return value < 0 ? 0 - value : value;
}

typedef struct { __INTMAX_TYPE__ quot, rem; } imaxdiv_t;

imaxdiv_t imaxdiv(__INTMAX_TYPE__ dividend, __INTMAX_TYPE__ divisor) {
    return (imaxdiv_t){dividend / divisor, dividend % divisor};
}
