/* The functions of <math.h> that can fail, and then set `errno`. */

#include "model.h"

#define IS_FINITE(x) ((x) - (x) == 0)

/* `can_vanish` holds where the exact result is never 0, so that a 0 is an underflow. */
#define RETURN(call, x, y, can_vanish) \
    __auto_type result = call; \
    if (result != result && x == x && y == y) __invar_errno = EDOM; \
    else if ((!IS_FINITE(result) || (can_vanish && result == 0)) && IS_FINITE(x) && IS_FINITE(y)) __invar_errno = ERANGE; \
    return result
#define ONE(name, can_vanish) RETURN(__invar_math(name, x), x, 0, can_vanish)
#define TWO(name, can_vanish) RETURN(__invar_math(name, x, y), x, y, can_vanish)

double sqrt(double x) { ONE("Sqrt", 0); }
float sqrtf(float x) { ONE("Sqrt", 0); }
double cbrt(double x) { return __invar_math("Cbrt", x); }
float cbrtf(float x) { return __invar_math("Cbrt", x); }
double exp(double x) { ONE("Exp", 1); }
float expf(float x) { ONE("Exp", 1); }
double exp2(double x) { ONE("Exp2", 1); }
float exp2f(float x) { ONE("Exp2", 1); }
double log(double x) { ONE("Log", 0); }
float logf(float x) { ONE("Log", 0); }
double log2(double x) { ONE("Log2", 0); }
float log2f(float x) { ONE("Log2", 0); }
double log10(double x) { ONE("Log10", 0); }
float log10f(float x) { ONE("Log10", 0); }
double sin(double x) { ONE("Sin", 0); }
float sinf(float x) { ONE("Sin", 0); }
double cos(double x) { ONE("Cos", 0); }
float cosf(float x) { ONE("Cos", 0); }
double tan(double x) { ONE("Tan", 0); }
float tanf(float x) { ONE("Tan", 0); }
double asin(double x) { ONE("Asin", 0); }
float asinf(float x) { ONE("Asin", 0); }
double acos(double x) { ONE("Acos", 0); }
float acosf(float x) { ONE("Acos", 0); }
double atan(double x) { return __invar_math("Atan", x); }
float atanf(float x) { return __invar_math("Atan", x); }
double sinh(double x) { ONE("Sinh", 0); }
float sinhf(float x) { ONE("Sinh", 0); }
double cosh(double x) { ONE("Cosh", 0); }
float coshf(float x) { ONE("Cosh", 0); }
double tanh(double x) { return __invar_math("Tanh", x); }
float tanhf(float x) { return __invar_math("Tanh", x); }
double pow(double x, double y) { TWO("Pow", x != 0); }
float powf(float x, float y) { TWO("Pow", x != 0); }
double hypot(double x, double y) { TWO("Hypot", 0); }
float hypotf(float x, float y) { TWO("Hypot", 0); }
double atan2(double x, double y) { TWO("Atan2", x != 0); }
float atan2f(float x, float y) { TWO("Atan2", x != 0); }
double fmod(double x, double y) { TWO("Remainder", 0); }
float fmodf(float x, float y) { TWO("Remainder", 0); }
long double fmodl(long double x, long double y) { TWO("Remainder", 0); }

/* `long double` has the range to hold the product exactly, so it is rounded once. */
static long double scaled(long double x, int exponent) {
    unsigned count = exponent < -4095 || exponent > 4095 ? 4095 : exponent < 0 ? 0u - exponent : exponent;
    long double factor = exponent < 0 ? 0.5 : 2;
    for (unsigned bit = 0; bit < 12; bit++, factor *= factor)
        if (count >> bit & 1) x *= factor;
    return x;
}

double ldexp(double x, int exponent) { RETURN((double)scaled(x, exponent), x, 0, x != 0); }
float ldexpf(float x, int exponent) { RETURN((float)scaled(x, exponent), x, 0, x != 0); }
double scalbn(double x, int exponent) { RETURN((double)scaled(x, exponent), x, 0, x != 0); }
float scalbnf(float x, int exponent) { RETURN((float)scaled(x, exponent), x, 0, x != 0); }
double fdim(double x, double y) { RETURN(x <= y ? 0 : x - y, x, y, 0); }
float fdimf(float x, float y) { RETURN(x <= y ? 0 : x - y, x, y, 0); }
long double fdiml(long double x, long double y) { RETURN(x <= y ? 0 : x - y, x, y, 0); }
