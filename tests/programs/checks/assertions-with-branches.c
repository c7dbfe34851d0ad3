// An assertion that passes on its first operand has still been reached.
extern void __assert_fail(const char *, const char *, unsigned, const char *);

static int unused(int n) {
  return 1 / n; // never reached
}

int main(void) {
  int n = rand(1, 6);
  assert(n > 0 || 1 / (n - n)); // says: holds
  assert(n < 4 ? n != 5 : !(n == 1 || n == 2));
  n <= 6 ? (void)0 : __assert_fail("n <= 6", "f.c", 1, "main"); // says: `n <= 6` holds
  assume(n != 1 && n != 2);
  assert(n == 3 || n > 4); // violated: assertion
}
