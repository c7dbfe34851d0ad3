// None of these lemmas is true, whatever induction is tried.
// args: --engine deduction

/*@ logic integer total{L}(int *a, integer m, integer n) = n <= m ? 0 : total(a, m, n - 1) + a[n - 1];
    predicate same{K, L}(int *a, integer m, integer n) =
      \forall integer k; m <= k < n ==> \at(a[k], K) == \at(a[k], L);
    logic integer down(integer n) = n == 0 ? 0 : down(n - 1);
    logic integer first{L}(int **rows, integer n) = n <= 0 ? 0 : first(rows, n - 1) + *rows[n - 1];

    lemma short_frame{K, L}: \forall int *a, integer n; same{K, L}(a, 1, n) ==> total{K}(a, 0, n) == total{L}(a, 0, n); // unknown
    lemma any_memory{K, L}: \forall int *a; \at(a[0], K) == \at(a[0], L); // unknown
    lemma any_pointers{L}: \forall int *a, *b; total(a, 0, 1) == total(b, 0, 1); // unknown
    lemma below_zero: \forall integer n; down(n) == 0; // unknown
*/

/*@ requires \valid(rows) && \valid(rows[0]);
    ensures first(rows, 1) == \old(first(rows, 1)); */ // unknown
void behind_a_pointer(int **rows) { *rows[0] = 1; }

/*@ requires \valid(a + (0 .. 1));
    ensures total(a, 0, 2) == \old(total(a, 0, 2)); */ // unknown
void on_one_path(int *a, int x) {
  if (x == 2147483647)
    a[1] = 0;
}
