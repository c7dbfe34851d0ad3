// Each function breaks its quantified contract, and the solver alone finds how.
// args: --engine bmc

/*@ requires 0 < n <= 4 && \valid_read(a + (0 .. n-1));
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result; */ // violated: postcondition
int greatest(const int *a, int n) {
  int best = a[0];
  for (int i = 1; i < n; i++)
    if (a[i] > best && a[i] != 123456)
      best = a[i];
  return best;
}

/*@ requires n == 4 && \valid_read(a + (0 .. n-1));
    requires \forall integer k; 0 < k < n ==> a[n - 1 - k] + 1000 == a[n - k];
    ensures \result != 77777; */ // violated: postcondition
int last(const int *a, int n) { return a[n - 1]; }

/*@ requires 0 <= n <= 3 && \valid(a + (0 .. n));
    ensures \forall integer k; 0 <= k < n ==> a[k + 1] == \old(a[k]); */ // violated: postcondition
void shift_up(int *a, int n) {
  for (int i = 0; i < n; i++)
    a[i + 1] = a[i];
}
