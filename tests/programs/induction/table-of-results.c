// A recursion that no run could finish is tabulated for each argument.
// args: --engine induction
#include <assert.h>
static long long ways(int steps) {
    return steps < 3 ? 1 : ways(steps - 1) + ways(steps - 2) + ways(steps - 3);
}

int main(void) {
    int steps = __VERIFIER_nondet_int();
    if (steps < 0 || steps > 60) return 0;
    assert(ways(steps) % 2 == 1);
}
