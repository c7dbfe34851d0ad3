// Each postcondition can fail.
// args: --engine absint

/*@ requires n >= 0 && \valid_read(from + (0 .. n - 1)) && \valid(to + (0 .. n - 1));
    ensures \forall integer k; 0 <= k < n ==> to[k] == from[k]; */ // unknown
void overlapping(const int *from, int *to, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i];
}

/*@ requires n >= 0 && \valid(a + (0 .. n));
    ensures \forall integer k; 0 <= k <= n ==> a[k] == 0; */ // unknown
void one_short(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = 0;
}

/*@ requires n >= 0 && \valid(a + (0 .. n - 1));
    ensures \exists integer k; 0 <= k < n && a[k] == 0; */ // unknown
void no_witness(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = 0;
}

/*@ requires n > 0 && \valid(a + (0 .. n - 1));
    ensures \forall integer k; 0 <= k < n ==> a[k] == \old(a[k]); */ // unknown
void earlier_memory(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = 0;
}

/*@ requires 0 <= d <= 1;
    ensures \forall integer k; 0 <= k <= 5 ==> k / d <= 5; */ // unknown
void undefined_quotient(int d) {}
