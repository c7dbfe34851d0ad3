// Sums of the same elements cancel.
// args: --engine absint --property unreach-call
#include <assert.h>
int __VERIFIER_nondet_int(void);
void reach_error(void);

int main(void) {
  int n = __VERIFIER_nondet_int();
  if (n < 2 || n > 100000) return 0;
  int a[n];
  long sum = 0;
  for (int i = 0; i < n; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < n; i++) sum += a[i];
  for (int i = n - 1; i >= 0; i--) sum -= a[i];
  if (sum != 0) reach_error();
  for (int i = 0; i < n; i++) sum += a[i];
  a[1] = 0;
  for (int i = 0; i < n; i++) sum -= a[i];
  if (sum != 0) reach_error(); // unknown
  return 0;
}
