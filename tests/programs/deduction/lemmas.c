// A lemma is proved by induction, and then used.
// args: --as-written

/*@ logic integer total{L}(int *a, integer n) = n <= 0 ? 0 : total(a, n - 1) + a[n - 1];
    predicate natural{L}(int *a, integer n) = \forall integer k; 0 <= k < n ==> a[k] >= 0;

    lemma total_grows{L}: \forall int *a, integer m, n;
      0 <= m <= n && natural(a, n) ==> 0 <= total(a, m) <= total(a, n);
*/

/*@ requires n >= 0 && \valid_read(a + (0 .. n-1)) && natural(a, n) && total(a, n) <= 1000;
    assigns \nothing;
    ensures \result == total(a, n); */
int add_up(const int *a, int n) {
  int sum = 0;
  //@ loop invariant 0 <= i <= n && sum == total(a, i);
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

/*@ requires n >= 0 && \valid(a + (0 .. n)) && \valid(other) && \separated(other, a + (0 .. n));
    assigns a[n], *other;
    ensures total(a, n) == \old(total(a, n)); */
void write_elsewhere(int *a, int n, int *other) {
  a[n] = 1;
  *other = 2;
}

/*@ logic integer factorial(integer n) = n == 0 ? 1 : n * factorial(n - 1);
    lemma factorial_of_five: factorial(5) == 120;

    axiomatic Doubling {
      logic integer twice(integer n);
      axiom twice_zero: twice(0) == 0;
      axiom twice_next: \forall integer n; twice(n + 1) == twice(n) + 2;
    }
    lemma twice_is_double: \forall integer n; n >= 0 ==> twice(n) == 2 * n;
*/
