// With no main, parameters and globals that can change are arbitrary.
int divisor = 1;
static const int fixed = 2;
static int helper(int n) { return 10 / n; }

int by_global(void) {
  return 10 / divisor; // violated: division-by-zero
}

int by_parameter(int n) {
  return -n; // violated: overflow
}

int by_constant(void) { return helper(fixed); }
