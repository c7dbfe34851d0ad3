// The Dutch national flag.
// args: --as-written

/*@ requires n >= 0 && \valid(a + (0 .. n-1));
    assigns a[0 .. n-1];
    ensures \exists integer low, high; 0 <= low <= high <= n &&
      (\forall integer k; 0 <= k < low ==> a[k] < pivot) &&
      (\forall integer k; low <= k < high ==> a[k] == pivot) &&
      (\forall integer k; high <= k < n ==> a[k] > pivot); */
void flag(int *a, int n, int pivot) {
  int low = 0, i = 0, high = n;
  /*@ loop invariant 0 <= low <= i <= high <= n;
      loop invariant \forall integer k; 0 <= k < low ==> a[k] < pivot;
      loop invariant \forall integer k; low <= k < i ==> a[k] == pivot;
      loop invariant \forall integer k; high <= k < n ==> a[k] > pivot;
      loop assigns low, i, high, a[0 .. n-1];
      loop variant high - i; */
  while (i < high) {
    int x = a[i];
    if (x < pivot) {
      a[i++] = a[low];
      a[low++] = x;
    } else if (x > pivot) {
      a[i] = a[--high];
      a[high] = x;
    } else
      i++;
  }
}
