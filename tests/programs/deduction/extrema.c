// The greatest element, and the top of a heap, which takes induction.
// args: --as-written

/*@ requires n > 0 && \valid_read(a + (0 .. n-1));
    assigns \nothing;
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result;
    ensures \exists integer k; 0 <= k < n && a[k] == \result; */
int greatest(const int *a, int n) {
  int best = a[0];
  /*@ loop invariant 1 <= i <= n;
      loop invariant \forall integer k; 0 <= k < i ==> a[k] <= best;
      loop invariant \exists integer k; 0 <= k < i && a[k] == best; */
  for (int i = 1; i < n; i++)
    if (a[i] > best)
      best = a[i];
  return best;
}

/*@ requires n > 0 && \valid_read(a + (0 .. n-1));
    requires \forall integer k; 0 < k < n ==> a[k] <= a[(k - 1) / 2];
    assigns \nothing;
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result; */
int top(const int *a, int n) { return a[0]; }

/*@ requires 0 <= i <= 1000000 && 2 * i + 2 < n && \valid_read(a + (0 .. n-1));
    requires \forall integer k; 0 <= k && 2 * k + 1 < n ==> a[2 * k + 1] <= a[k];
    assigns \nothing;
    ensures \result <= a[i]; */
int left_child(const int *a, int n, int i) { return a[2 * i + 1]; }
