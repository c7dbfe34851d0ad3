// Bitwise operators are followed over bit-vectors.
// args: --engine induction
#include <assert.h>
int main(void) {
    unsigned count = 0, gray = 0;
    while (__VERIFIER_nondet_int()) {
        count++;
        gray = count ^ (count >> 1);
    }
    assert(gray == (count ^ (count >> 1)));
    assert((gray == 0) == (count == 0));
}
