// `half` is smaller than the `int` that it is copied into, and keeps its contents over a loop.
// args: --engine predicates --no-check uninitialized
#include <assert.h>
struct half { short bits; };
union word { struct half low; int whole; };
int main(void) {
    union word from, to;
    from.whole = 0x10001;
    struct half half = from.low;
    for (int n = __VERIFIER_nondet_int(); n > 0; n--) {}
    to.whole = 0;
    to.low = half;
    assert(to.whole == 0); // violated: assertion
}
