// args: --engine testing
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
    int locked = 0, owner = 0;
    for (;;) {
        int request = __VERIFIER_nondet_int();
        if (request > 100 && !locked) {
            locked = 1;
            owner = 2;
        } else if (request == -7 && locked) {
            locked = owner = 0;
        }
        assert(owner == 2 * locked);
    }
}
