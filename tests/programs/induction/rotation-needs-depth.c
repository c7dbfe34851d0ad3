// The assertion is inductive over three rounds, and not over one.
// args: --engine induction
#include <assert.h>
void rotate(int a, int b, int c) {
    if (a == b || b == c || a == c) return;
    while (__VERIFIER_nondet_int()) {
        assert(a != b);
        int first = a;
        a = b;
        b = c;
        c = first;
    }
}
