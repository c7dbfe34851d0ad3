// The half of `from` that is copied is written, though the other is not. So the read succeeds.
// args: --engine bmc
#include <assert.h>
struct half { short bits; };
union word { struct { struct half low, high; }; int whole; };
int main(void) {
    union word from, blank, to;
    from.whole = 1;
    to.whole = 2;
    from.high = blank.high;
    to.low = from.low;
    int value = to.whole; // unknown
    assert(value != 1); // violated: assertion
}
