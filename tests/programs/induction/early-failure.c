// What fails in the first rounds is reported, and is not proved by a deeper step.
// args: --engine induction
#include <assert.h>
int main(void) {
    unsigned char round = 0, armed = __VERIFIER_nondet_uchar();
    while (__VERIFIER_nondet_int()) {
        assert(round != 2 || armed != 77); // violated: assertion
        if (round < 5) round++;
    }
}
