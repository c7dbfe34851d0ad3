// args: --engine testing --integers math
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int(), factorials[31] = {1};
    if (n < 25 || n > 30) return 0;
    for (int i = 1; i <= n; i++) factorials[i] = i * factorials[i - 1];
    assert(factorials[n] / factorials[n - 1] == n);
}
