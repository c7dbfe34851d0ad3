/* The functions of <math.h> whose results are exact. */

double fabs(double x) { return __invar_math("Abs", x); }
float fabsf(float x) { return __invar_math("Abs", x); }
long double fabsl(long double x) { return __invar_math("Abs", x); }
double floor(double x) { return __invar_math("Floor", x); }
float floorf(float x) { return __invar_math("Floor", x); }
long double floorl(long double x) { return __invar_math("Floor", x); }
double ceil(double x) { return __invar_math("Ceil", x); }
float ceilf(float x) { return __invar_math("Ceil", x); }
long double ceill(long double x) { return __invar_math("Ceil", x); }
double trunc(double x) { return __invar_math("Truncate", x); }
float truncf(float x) { return __invar_math("Truncate", x); }
long double truncl(long double x) { return __invar_math("Truncate", x); }
double round(double x) { return __invar_math("Round", x); }
float roundf(float x) { return __invar_math("Round", x); }
long double roundl(long double x) { return __invar_math("Round", x); }
double rint(double x) { return __invar_math("RoundEven", x); }
float rintf(float x) { return __invar_math("RoundEven", x); }
long double rintl(long double x) { return __invar_math("RoundEven", x); }
double nearbyint(double x) { return __invar_math("RoundEven", x); }
float nearbyintf(float x) { return __invar_math("RoundEven", x); }
long double nearbyintl(long double x) { return __invar_math("RoundEven", x); }
double copysign(double x, double y) { return __invar_math("CopySign", x, y); }
float copysignf(float x, float y) { return __invar_math("CopySign", x, y); }
long double copysignl(long double x, long double y) { return __invar_math("CopySign", x, y); }
double fmax(double x, double y) { return x > y || y != y ? x : y; }
float fmaxf(float x, float y) { return x > y || y != y ? x : y; }
long double fmaxl(long double x, long double y) { return x > y || y != y ? x : y; }
double fmin(double x, double y) { return x < y || y != y ? x : y; }
float fminf(float x, float y) { return x < y || y != y ? x : y; }
long double fminl(long double x, long double y) { return x < y || y != y ? x : y; }

/* Out of range, x86 gives the least value. */
#define TO_INTEGER(name, type, greatest) \
    __auto_type whole = __invar_math(name, x); \
    __auto_type least = (typeof(x))(-greatest - 1); \
    return whole >= least && whole < -least ? (type)whole : -greatest - 1

long lround(double x) { TO_INTEGER("Round", long, __LONG_MAX__); }
long lroundf(float x) { TO_INTEGER("Round", long, __LONG_MAX__); }
long lroundl(long double x) { TO_INTEGER("Round", long, __LONG_MAX__); }
long long llround(double x) { TO_INTEGER("Round", long long, __LONG_LONG_MAX__); }
long long llroundf(float x) { TO_INTEGER("Round", long long, __LONG_LONG_MAX__); }
long long llroundl(long double x) { TO_INTEGER("Round", long long, __LONG_LONG_MAX__); }
long lrint(double x) { TO_INTEGER("RoundEven", long, __LONG_MAX__); }
long lrintf(float x) { TO_INTEGER("RoundEven", long, __LONG_MAX__); }
long lrintl(long double x) { TO_INTEGER("RoundEven", long, __LONG_MAX__); }
long long llrint(double x) { TO_INTEGER("RoundEven", long long, __LONG_LONG_MAX__); }
long long llrintf(float x) { TO_INTEGER("RoundEven", long long, __LONG_LONG_MAX__); }
long long llrintl(long double x) { TO_INTEGER("RoundEven", long long, __LONG_LONG_MAX__); }

#define SPLIT_AT_POINT \
    __auto_type part = *whole = __invar_math("Truncate", x); \
    return __invar_math("CopySign", x == part ? 0 : x - part, x)

double modf(double x, double *whole) { SPLIT_AT_POINT; }
float modff(float x, float *whole) { SPLIT_AT_POINT; }
long double modfl(long double x, long double *whole) { SPLIT_AT_POINT; }

double frexp(double x, int *exponent) {
    int power = 0;
    if (x != 0 && x - x == 0) {
        for (; power < 1024 && (x >= 1 || x <= -1); power++) x /= 2;
        for (; power > -1073 && x < 0.5 && x > -0.5; power--) x *= 2;
    }
    *exponent = power;
    return x;
}

float frexpf(float x, int *exponent) {
    return frexp(x, exponent);
}
