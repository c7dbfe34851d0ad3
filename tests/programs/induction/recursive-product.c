// A summary that is a product, in a program that only adds.
// args: --engine induction --integers math
#include <assert.h>
static int times(int a, int b) {
    return b <= 0 ? 0 : a + times(a, b - 1);
}

int main(void) {
    int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int();
    if (a >= 0 && b >= 0) assert(times(a, b) == times(b, a));
}
