// What all short runs satisfy is a guess, and must not become a proof.
// args: --engine induction --fuel 20000000
#include <assert.h>
int main(void) {
    unsigned x = 0, y = 0;
    while (__VERIFIER_nondet_int()) {
        x++;
        if (x != 3000000000u) y++;
    }
    assert(x == y); // unknown
}
