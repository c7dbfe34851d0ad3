#include <assert.h>
#include <errno.h>
#include <math.h>

int main(void) {
    double whole, negative = -1;
    int exponent;
    assert(sqrt(2.25) == 1.5 && floor(-0.5) == -1 && ceilf(0.5f) == 1 && fabsl(-2) == 2);
    assert(round(2.5) == 3 && rint(2.5) == 2 && lround(-2.5) == -3 && fmod(7, -4) == 3);
    assert(modf(-2.5, &whole) == -0.5 && whole == -2 && ldexp(3, -2) == 0.75);
    assert(frexp(24, &exponent) == 0.75 && exponent == 5 && fmax(NAN, 1) == 1);
    assert(isinf(-INFINITY) && !isfinite(NAN) && signbit(-0.0) && isunordered(1.0, NAN));
    assert(fpclassify(1e-40f) == FP_SUBNORMAL && isnormal(1e-40) && errno == 0);
    assert(isnan(sqrt(negative)) && errno == EDOM);
}
