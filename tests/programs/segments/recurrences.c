// An element that is computed from the one before, and a sum of elements, get closed forms.
// args: --engine absint
#include <assert.h>
int __VERIFIER_nondet_int(void);

void squares(int n) {
  if (n < 1 || n > 100000) return;
  long odd[n], square[n];
  odd[0] = 1;
  square[0] = 0;
  for (int i = 1; i < n; i++) odd[i] = odd[i - 1] + 2;
  for (int i = 1; i < n; i++) square[i] = square[i - 1] + odd[i - 1];
  for (long i = 0; i < n; i++) assert(square[i] == i * i);
}

void sorted(int n, int x, int y) {
  if (n < 1 || n > 100000 || x < 0 || y < x || y >= n) return;
  int a[n];
  for (int i = 0; i < n; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 1; i < n; i++)
    if (a[i - 1] > a[i]) return;
  assert(a[x] <= a[y]);
}
