// A polynomial equation, fitted to concrete runs.
// args: --engine induction --integers math
#include <assert.h>
int main(void) {
    int n = __VERIFIER_nondet_int(), cube = 0, step = 1, curve = 6, i = 0;
    while (i < n) {
        cube += step;
        step += curve;
        curve += 6;
        i++;
    }
    assert(cube == i * i * i);
}
