// A call through a pointer must meet the precondition of whatever it calls.
extern int __VERIFIER_nondet_int(void);

//@ requires n > 0;
static int share(int n) { return 100 / n; }

//@ requires n < 100;
static int next(int n) { return n + 1; }

static int same(int n) { return n; }

int (*const table[])(int) = {share, next, same};

int main(void) {
  int which = __VERIFIER_nondet_int();
  if (which < 0 || which > 2)
    return 0;
  table[which](5);
  return table[which](0); // violated: precondition // says: `n > 0` of `share`
}
