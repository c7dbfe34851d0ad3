enum { LIMIT = 3000000 };
static char composite[LIMIT];

static int sieve(char *marks, int limit) {
  int primes = 0;
  for (int n = 2; n < limit; n++) {
    if (marks[n])
      continue;
    primes++;
    for (int multiple = 2 * n; multiple < limit; multiple += n)
      marks[multiple] = 1;
  }
  return primes;
}

int main(void) {
  return sieve(composite, LIMIT) != 216816;
}
