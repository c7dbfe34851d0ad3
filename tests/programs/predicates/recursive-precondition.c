// Checks inside mutually recursive functions hold by what their callers pass.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static int is_odd(int n);

static int is_even(int n) {
  assert(n >= 0);
  return n == 0 ? 1 : is_odd(n - 1);
}

static int is_odd(int n) {
  assert(n != 7777); // violated: assertion
  return n == 0 ? 0 : is_even(n - 1);
}

int main(void) {
  int n = __VERIFIER_nondet_int();
  return n >= 0 && is_even(n);
}
