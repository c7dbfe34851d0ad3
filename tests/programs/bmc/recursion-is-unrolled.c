// A recursion is unrolled like a loop, and each call has its own locals.
// args: --engine bmc
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static int count(int n, int *outer) {
  int own = n;
  if (n == 0)
    return *outer;
  return count(n - 1, &own) + own;
}

int main(void) {
  int n = __VERIFIER_nondet_int(), start = 0;
  if (n < 1 || n > 6)
    return 0;
  assert(count(n, &start) > n);
  assert(count(n, &start) != 16); // violated: assertion
}
