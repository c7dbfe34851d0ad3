// A check that no execution gets to says why.
static void unused(int n) {
  assert(n); // never reached // says: no execution calls `unused`
}

void conflicting(int n) {
  assume(n > 3);
  assume(n < 2);
  assert(n == 0); // never reached // says: no execution gets past `assume(n < 2);` on line 8
}

void guarded(unsigned char n) {
  if (n > 300)
    assert(n == 0); // never reached // says: the test `n > 300` on line 13 never leads here
}

int returned(int n) {
  return 1;
  assert(n); // never reached // says: always returns
}

void after_a_bug(void) {
  int zero = 0;
  int share = 1 / zero; // violated: division-by-zero
  assert(share); // never reached // says: every execution fails before, on line 24
}
