// The total is at most 100 for each round, so it cannot overflow.
// args: --engine induction
#include <assert.h>
int total_of(int count) {
    int total = 0;
    for (int i = 0; i < count && i < 1000000; i++) {
        int mark = __VERIFIER_nondet_int();
        if (mark >= 0 && mark <= 100) total += mark;
    }
    return total;
}
