// args: --engine testing
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 0 || n > 9) return 0;
    int factorial = 1;
    for (int i = 2; i <= n; i++) factorial *= i;
    assert(factorial <= 362880);
    if (factorial == 7)
        assert(n == 0); // never reached
}
