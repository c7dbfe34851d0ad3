// Two halves of the address space add up to nothing.
// args: --engine induction --data-model ILP32 --property unreach-call
#include <stdint.h>
void reach_error(void);
int cell;
int main(void) {
    uintptr_t tagged = (uintptr_t)&cell + 0x80000000u;
    for (int n = __VERIFIER_nondet_int(); n > 0; n--) {}
    *(int *)(tagged + 0x80000000u) = 1;
    if (cell != 0)
        reach_error(); // violated: reach-error
}
