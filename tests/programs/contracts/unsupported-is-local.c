// What Invar cannot decide makes unknown only what depends on it, and never a violation.

//@ requires \exists real r; r * r == n + 1 && r > 1;
int share(int n, int other) {
  if (other > 0)
    other--;
  return 100 / n; // unknown
}

//@ requires \exists real r; r * r == n;
int does_not_need_it(int n) { return n / 2; }

int goes_on(int n) {
  //@ assert \exists real r; r * r == n; // unknown
  return 100 / n; // violated: division-by-zero
}

int caller(void) {
  return share(0, 0); // unknown
}
