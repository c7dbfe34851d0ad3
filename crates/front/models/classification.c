/* What the classifying macros of <math.h> call, under glibc's names. */

#include "model.h"

#define INFINITY __builtin_inff()
#define CLASSIFY(least_normal) \
    x != x ? 0 : x == INFINITY || x == -INFINITY ? 1 : x == 0 ? 2 : x < least_normal && x > -least_normal ? 3 : 4
#define SIGN_BIT __invar_math("CopySign", (typeof(x))1, x) < 0 ? MAGNITUDE(1) : 0

int __fpclassify(double x) { return CLASSIFY(0x1p-1022); }
int __fpclassifyf(float x) { return CLASSIFY(0x1p-126f); }
int __fpclassifyl(long double x) { return CLASSIFY(0x1p-16382L); }
int __finite(double x) { return x > -INFINITY && x < INFINITY; }
int __finitef(float x) { return x > -INFINITY && x < INFINITY; }
int __finitel(long double x) { return x > -INFINITY && x < INFINITY; }
int __isinf(double x) { return (x == INFINITY) - (x == -INFINITY); }
int __isinff(float x) { return (x == INFINITY) - (x == -INFINITY); }
int __isinfl(long double x) { return (x == INFINITY) - (x == -INFINITY); }
int __isnan(double x) { return x != x; }
int __isnanf(float x) { return x != x; }
int __isnanl(long double x) { return x != x; }
int __signbit(double x) { return SIGN_BIT; }
int __signbitf(float x) { return SIGN_BIT; }
int __signbitl(long double x) { return SIGN_BIT; }

/* gcc's functions take any floating type, and each converts to `long double` exactly. */
int __builtin_signbit(long double x) { return SIGN_BIT; }
int __builtin_isgreater(long double x, long double y) { return x > y; }
int __builtin_isgreaterequal(long double x, long double y) { return x >= y; }
int __builtin_isless(long double x, long double y) { return x < y; }
int __builtin_islessequal(long double x, long double y) { return x <= y; }
int __builtin_islessgreater(long double x, long double y) { return x < y || x > y; }
int __builtin_isunordered(long double x, long double y) { return x != x || y != y; }
