// A sum grows no faster than its counter allows.
// args: --engine absint
int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int(), sum = 0;
  if (n < 1 || n > 1000000)
    return 0;
  for (int i = 0; i < n; i++) {
    int mark = __VERIFIER_nondet_int();
    if (mark >= 0 && mark <= 100)
      sum += mark;
  }
  return sum / n;
}
