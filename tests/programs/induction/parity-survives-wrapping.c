// A congruence holds through any number of wrap-arounds.
// args: --engine induction
#include <assert.h>
int main(void) {
    unsigned x = 5, y = 2;
    while (__VERIFIER_nondet_int()) {
        x += 8 * __VERIFIER_nondet_uint();
        y -= 4;
    }
    assert(x + y != 0);
    assert(x % 8 == 5);
}
