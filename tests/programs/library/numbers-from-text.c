#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

int main(void) {
    char *end, *text = " -0x1Fz";
    assert(atoi("  +42abc") == 42 && atoi("x") == 0 && atol("-7") == -7);
    assert(strtol(text, &end, 0) == -31 && *end == 'z');
    assert(strtol("0x", &end, 16) == 0 && *end == 'x');
    assert(strtol(text + 6, &end, 10) == 0 && end == text + 6);
    assert(strtoul("-1", NULL, 10) == ULONG_MAX && strtol("017", NULL, 0) == 15);
    assert(strtoll("-9223372036854775808", NULL, 10) == LLONG_MIN && errno == 0);
    assert(strtoll("9223372036854775808", NULL, 10) == LLONG_MAX && errno == ERANGE);
    assert(atof("0.1") == 0.1 && strtof("-2.5e-3", NULL) == -2.5e-3f && atof("6.626e-34") == 6.626e-34);
    assert(strtod("1e+", &end) == 1 && *end == 'e');
}
