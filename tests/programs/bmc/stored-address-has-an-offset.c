// Pointers into no block keep their offsets in memory, and are equal if their addresses are.
// args: --engine bmc
#include <assert.h>
struct pair { int first, second; };
struct { int *member, *plain; char *back; } kept = { &((struct pair *)0)->second, (int *)4 };
int main(void) {
    long address = __VERIFIER_nondet_long();
    if (address <= 0)
        assert(kept.member != kept.plain); // violated: assertion
    kept.back = (char *)address - 5;
    assert(kept.back != 0); // violated: assertion
}
