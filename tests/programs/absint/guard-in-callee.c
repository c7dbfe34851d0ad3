// A test inside a callee refines, and is decided from, the caller's variables.
// args: --engine absint --domain intervals
#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

static void require(int condition) { if (!condition) abort(); }
static void expect(int condition) { assert(condition); }
static int is_digit(int c) { return c >= '0' && c <= '9'; }
static int divide(int a, int b) { return a / b; }

int main(void) {
  int a = __VERIFIER_nondet_int(), c = __VERIFIER_nondet_int(), d = __VERIFIER_nondet_int();
  require(a >= 0 && a < 10);
  expect(a * a < 100);
  if (is_digit(c))
    expect(c - '0' < 10);
  return d != 0 ? divide(100, d) : 0;
}
