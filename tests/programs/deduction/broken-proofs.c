// None of these follows from what is written. The engine runs alone, so that no run refutes them.
// args: --as-written --engine deduction

/*@ logic integer occurrences{L}(int *a, integer n, int v) =
      n <= 0 ? 0 : occurrences(a, n - 1, v) + (a[n - 1] == v ? 1 : 0);
    predicate permuted{K, L}(int *a, integer n) =
      \forall int v; occurrences{K}(a, n, v) == occurrences{L}(a, n, v);
*/

/*@ requires 0 <= i < n && 0 <= j < n && \valid(a + (0 .. n-1));
    ensures permuted{Pre, Here}(a, n); */ // unknown
void half_an_exchange(int *a, int n, int i, int j) { a[i] = a[j]; }

/*@ requires n >= 0 && \valid(a + (0 .. n-1)) && \valid(other);
    ensures occurrences(a, n, 1) == \old(occurrences(a, n, 1)); */ // unknown
void may_alias(int *a, int n, int *other) { *other = 1; }

/*@ requires n > 0 && \valid_read(a + (0 .. n-1));
    requires \forall integer k; 1 < k < n ==> a[k] <= a[(k - 1) / 2];
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result; */ // unknown
int top_of_no_heap(const int *a, int n) { return a[0]; }

/*@ requires \valid_read(from + (0 .. n-1)) && \valid(to + (0 .. n-1));
    ensures \forall integer k; 0 <= k < n ==> to[k] == \old(from[k]); */
void overlapping_copy(const int *from, int *to, unsigned n) {
  /*@ loop invariant i <= n;
      loop invariant \forall integer k; 0 <= k < i ==> to[k] == \at(from[k], Pre); // unknown
      loop assigns i, to[0 .. i-1]; */
  for (unsigned i = 0; i < n; i++)
    to[i] = from[i];
}

/*@ requires n > 0 && \valid_read(a + (0 .. n-1));
    ensures \exists integer k; 0 <= k < n && a[k] == \result; */ // unknown
int forgetful(const int *a, int n) {
  int best = a[0];
  //@ loop invariant 1 <= i <= n;
  for (int i = 1; i < n; i++)
    if (a[i] > best)
      best = a[i];
  return best;
}

/*@ requires n >= 0 && \valid(a + (0 .. n-1));
    ensures \forall integer k; 0 <= k <= n ==> a[k] == 0; */ // unknown
void one_too_many(int *a, int n) { __builtin_memset(a, 0, n * sizeof(int)); }
