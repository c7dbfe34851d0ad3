// The elements are in whichever scalar domain is chosen.
// args: --engine absint --domain segments,signs --property unreach-call
void reach_error(void);
int __VERIFIER_nondet_int(void);

int main(void) {
  int n = __VERIFIER_nondet_int();
  if (n <= 0) return 0;
  int a[n];
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int i = 0; i < n; i++) a[i] = 222;
  for (int i = 0; i < n; i++) {
    if (a[i] <= 0) reach_error();
    if (a[i] != 222) reach_error(); // unknown
  }
  return 0;
}
