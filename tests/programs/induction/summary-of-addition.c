// A recursive function's result is related to its arguments.
// args: --engine induction
#include <assert.h>
static int add(int a, int b) {
    return b == 0 ? a : add(a + 1, b - 1);
}

int main(void) {
    int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int();
    if (a < 0 || a > 1000000 || b < 0 || b > 1000000) return 0;
    assert(add(a, b) == a + b);
}
