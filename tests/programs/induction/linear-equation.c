// An equation among three counters, with a coefficient that the text does not hold.
// args: --engine induction
#include <assert.h>
int main(void) {
    int n = __VERIFIER_nondet_int(), a = 0, b = 0;
    if (n < 0 || n > 100000) return 0;
    for (int i = 0; i < n; i++) {
        if (__VERIFIER_nondet_int()) { a += 1; b += 4; } else { a += 3; b += 2; }
    }
    assert(a + b == n * 5);
}
