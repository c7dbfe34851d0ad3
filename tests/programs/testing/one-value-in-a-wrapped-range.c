// args: --engine testing
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
    int stored[1] = {__VERIFIER_nondet_int()};
    unsigned shifted = (unsigned)stored[0] + 5;
    if (shifted < 3) {
        assert(stored[0] >= -5 && stored[0] <= -3);
        assert(stored[0] != -4); // violated: assertion // says: `stored[0]` is -4
    }
}
