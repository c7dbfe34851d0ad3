// The examples of the paper, with intervals for both scalars and elements.
// args: --engine absint --domain segments
#include <assert.h>
int __VERIFIER_nondet_int(void);

void initialise(int n) {
  if (n < 1 || n > 100000) return;
  int a[n], i = 0;
  while (i < n) {
    a[i] = 0;
    i = i + 1;
  }
  for (int j = 0; j < n; j++) assert(a[j] == 0);
}

void backwards(int n) {
  if (n < 1 || n > 100000) return;
  int a[n], i = n;
  while (0 < i) {
    i = i - 1;
    a[i] = 222;
  }
  for (int j = 0; j < n; j++) assert(a[j] == 222);
}

void partly(int n) {
  if (n < 1 || n > 100000) return;
  int c[n], j = 0;
  for (int i = 0; i < n; i++)
    if (j < n && __VERIFIER_nondet_int()) c[j++] = i;
  for (int i = 0; i < j; i++) assert(c[i] >= 0);
}

void rearrange(int n) {
  if (n < 1 || n > 100000) return;
  int a[n], low = 0, high = n;
  for (int i = 0; i < n; i++) a[i] = __VERIFIER_nondet_int() % 100;
  while (low < high) {
    if (a[low] >= 0) {
      low++;
    } else {
      high--;
      int moved = a[low];
      a[low] = a[high];
      a[high] = moved;
    }
  }
  for (int i = 0; i < n; i++) assert(i < low ? a[i] >= 0 : a[i] < 0);
}

void perhaps_negative(int n) {
  static int a[1000];
  if (n > 1000) return;
  for (int i = 0; i < n; i++) a[i] = 5;
  for (int i = 0; i < n; i++) a[i] = a[i] + 1;
  for (int i = 0; i < n; i++) assert(a[i] == 6);
}
