// Selection sort orders its array and keeps the number of each value, with no lemma.
// args: --as-written

/*@ logic integer occurrences{L}(int *a, integer n, int v) =
      n <= 0 ? 0 : occurrences(a, n - 1, v) + (a[n - 1] == v ? 1 : 0);
    predicate permuted{K, L}(int *a, integer n) =
      \forall int v; occurrences{K}(a, n, v) == occurrences{L}(a, n, v);
*/

/*@ requires n >= 0 && \valid(a + (0 .. n-1));
    assigns a[0 .. n-1];
    ensures \forall integer i, j; 0 <= i <= j < n ==> a[i] <= a[j];
    ensures permuted{Pre, Here}(a, n); */
void sort(int *a, int n) {
  /*@ loop invariant 0 <= i <= n;
      loop invariant \forall integer p, q; 0 <= p < i && p <= q < n ==> a[p] <= a[q];
      loop invariant permuted{Pre, Here}(a, n);
      loop assigns i, a[0 .. n-1]; */
  for (int i = 0; i < n; i++) {
    int least = i;
    /*@ loop invariant i <= least < j <= n;
        loop invariant \forall integer k; i <= k < j ==> a[least] <= a[k];
        loop assigns j, least; */
    for (int j = i + 1; j < n; j++)
      if (a[j] < a[least])
        least = j;
    int kept = a[i];
    a[i] = a[least];
    a[least] = kept;
  }
}
