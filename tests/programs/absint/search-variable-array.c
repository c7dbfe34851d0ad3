// A midpoint lies between its ends, and mirrored indices stay inside an array of any length.
// args: --engine absint
#include <stdio.h>
int search(const int *a, int n, int key) {
  int low = 0, high = n - 1;
  while (low <= high) {
    int middle = low + (high - low) / 2;
    if (a[middle] == key) return middle;
    if (a[middle] < key) low = middle + 1; else high = middle - 1;
  }
  return -1;
}
int main(void) {
  int n, key;
  scanf("%d %d", &n, &key);
  if (n < 1 || n > 1000) return 1;
  int a[n];
  for (int i = 0; i < n; i++) scanf("%d", &a[i]);
  for (int i = 0, j = n - 1; i < j; i++, j--) { int t = a[i]; a[i] = a[j]; a[j] = t; }
  for (int i = 0; i < n / 2; i++) { int t = a[i]; a[i] = a[n - 1 - i]; a[n - 1 - i] = t; }
  int at = search(a, n, key);
  if (at >= 0) printf("%d\n", a[at]);
  return 0;
}
