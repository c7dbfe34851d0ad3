// Searches, with alternating quantifiers and a midpoint.
// args: --as-written

/*@ predicate absent(int *a, integer n, int v) = \forall integer k; 0 <= k < n ==> a[k] != v;
    predicate sorted(int *a, integer n) = \forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j];
*/

/*@ requires \valid_read(a + (0 .. n-1));
    assigns \nothing;
    ensures \result <= n && absent(a, \result, v);
    ensures \result < n ==> a[\result] == v; */
unsigned position(const int *a, unsigned n, int v) {
  unsigned i = 0;
  /*@ loop invariant i <= n && absent(a, i, v);
      loop assigns i;
      loop variant n - i; */
  while (i < n && a[i] != v)
    i++;
  return i;
}

/*@ requires \valid_read(a + (0 .. n-1)) && \valid_read(b + (0 .. m-1));
    assigns \nothing;
    ensures \result != 0 <==>
      \forall integer i; 0 <= i < n ==> \exists integer j; 0 <= j < m && b[j] == a[i]; */
int is_subset(const int *a, unsigned n, const int *b, unsigned m) {
  /*@ loop invariant i <= n;
      loop invariant \forall integer k; 0 <= k < i ==> !absent(b, m, a[k]);
      loop assigns i; */
  for (unsigned i = 0; i < n; i++)
    if (position(b, m, a[i]) == m)
      return 0;
  return 1;
}

/*@ requires 0 <= n <= 1000000000 && \valid_read(a + (0 .. n-1)) && sorted(a, n);
    assigns \nothing;
    ensures \result >= 0 ==> \result < n && a[\result] == v;
    ensures \result < 0 ==> absent(a, n, v); */
int bisect(const int *a, int n, int v) {
  int low = 0, high = n - 1;
  /*@ loop invariant 0 <= low && high < n && low <= high + 1;
      loop invariant \forall integer k; 0 <= k < n && a[k] == v ==> low <= k <= high;
      loop assigns low, high;
      loop variant high - low + 1; */
  while (low <= high) {
    int middle = (low + high) / 2;
    if (a[middle] < v)
      low = middle + 1;
    else if (a[middle] > v)
      high = middle - 1;
    else
      return middle;
  }
  return -1;
}
