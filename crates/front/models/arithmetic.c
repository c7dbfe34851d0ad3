#ifdef __INVAR_MATH__
#define RETURN_ABSOLUTE(greatest) return value < 0 ? -value : value
#else
#define RETURN_ABSOLUTE(greatest) \
    __invar_check("overflow", value >= -greatest, "the absolute value of the least integer does not fit its type"); \
    return value < 0 ? -value : value
#endif

int abs(int value) {
    RETURN_ABSOLUTE(__INT_MAX__);
}

typedef struct { int quot, rem; } div_t;

div_t div(int dividend, int divisor) {
    return (div_t){dividend / divisor, dividend % divisor};
}

long labs(long value) {
    RETURN_ABSOLUTE(__LONG_MAX__);
}

typedef struct { long quot, rem; } ldiv_t;

ldiv_t ldiv(long dividend, long divisor) {
    return (ldiv_t){dividend / divisor, dividend % divisor};
}

long long llabs(long long value) {
    RETURN_ABSOLUTE(__LONG_LONG_MAX__);
}

typedef struct { long long quot, rem; } lldiv_t;

lldiv_t lldiv(long long dividend, long long divisor) {
    return (lldiv_t){dividend / divisor, dividend % divisor};
}

__INTMAX_TYPE__ imaxabs(__INTMAX_TYPE__ value) {
    RETURN_ABSOLUTE(__INTMAX_MAX__);
}

typedef struct { __INTMAX_TYPE__ quot, rem; } imaxdiv_t;

imaxdiv_t imaxdiv(__INTMAX_TYPE__ dividend, __INTMAX_TYPE__ divisor) {
    return (imaxdiv_t){dividend / divisor, dividend % divisor};
}
