// Indices below n stay inside a block of n elements, across calls and nested loops.
// args: --engine absint
#include <stdio.h>
#include <stdlib.h>
static void swap(int *x, int *y) { int t = *x; *x = *y; *y = t; }
static void sort(int *a, int n) {
  for (int i = 0; i < n - 1; i++)
    for (int j = 0; j < n - 1 - i; j++)
      if (a[j] > a[j + 1]) swap(&a[j], &a[j + 1]);
}
int main(void) {
  int n;
  if (scanf("%d", &n) != 1 || n <= 0) return 1;
  int *a = malloc(n * sizeof *a);
  if (!a) return 1;
  for (int i = 0; i < n; i++) scanf("%d", a + i);
  sort(a, n);
  for (int i = 0; i < n; i++) printf("%d ", a[i]);
  free(a);
  return 0;
}
