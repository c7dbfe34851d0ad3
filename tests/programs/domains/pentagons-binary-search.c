// The middle lies between two ends that are both below the length.
// args: --engine absint --domain pentagons
#include <assert.h>
#include <stdlib.h>

int search(int n, int key) {
  if (n <= 0 || n > 1000000)
    return -1;
  int *a = calloc(n, sizeof *a);
  if (!a)
    return -1;
  int low = 0, high = n - 1;
  while (low <= high) {
    int middle = (low + high) / 2;
    if (a[middle] < key)
      low = middle + 1;
    else
      high = middle - 1;
  }
  free(a);
  return low;
}
