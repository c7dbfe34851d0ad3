// A loop fills the first n elements, so a later loop reads only written ones.
// args: --engine absint
#include <stdio.h>
int main(void) {
  int a[100], n, largest;
  scanf("%d", &n);
  if (n < 1 || n > 100) return 1;
  for (int i = 0; i < n; i++) scanf("%d", &a[i]);
  largest = a[0];
  for (int i = 1; i < n; i++) if (a[i] > largest) largest = a[i];
  printf("%d\n", largest);
  return 0;
}
