// Quantified contracts, with no loop invariant given.
// args: --engine absint

/*@ requires n >= 0 && \valid(a + (0 .. n - 1));
    requires \forall integer k; 0 <= k < n ==> 0 <= a[k] <= 100;
    ensures \forall integer k; 0 <= k < n ==> 1 <= a[k] <= 101; */
void increment(int *a, int n) {
  for (int i = 0; i < n; i++) a[i]++;
}

/*@ requires n >= 0 && \valid_read(a + (0 .. n - 1));
    ensures 0 <= \result <= n;
    ensures \forall integer k; 0 <= k < \result ==> a[k] != v;
    ensures \result < n ==> \exists integer k; 0 <= k < n && a[k] == v; */
int find(const int *a, int n, int v) {
  for (int i = 0; i < n; i++)
    if (a[i] == v) return i;
  return n;
}

/*@ requires n > 0 && \valid_read(a + (0 .. n - 1));
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result; */
int largest(const int *a, int n) {
  int max = a[0];
  for (int i = 1; i < n; i++) {
    int value = a[i];
    if (value > max) max = value;
  }
  return max;
}

/*@ requires \valid_read(from + (0 .. n - 1)) && \valid(to + (0 .. n - 1));
    requires \separated(from + (0 .. n - 1), to + (0 .. n - 1));
    ensures \forall integer k; 0 <= k < n ==> to[k] == from[k]; */
void copy(const int *from, int *to, unsigned n) {
  for (unsigned i = 0; i < n; i++) to[i] = from[i];
}

/*@ requires n >= 0 && \valid(p + (0 .. n - 1));
    ensures \forall integer k; 0 <= k < n ==> p[k] == 0; */
void clear(int *p, int n) {
  for (int *end = p + n; p != end; p++) *p = 0;
}

/*@ requires n > 0 && \valid_read(a + (0 .. n - 1));
    requires \forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j];
    ensures \forall integer k; 0 <= k < n ==> a[k] <= \result; */
int last(const int *a, int n) {
  return a[n - 1];
}

/*@ requires n > 0 && \valid_read(from + (0 .. n - 1)) && \valid(to + (0 .. n - 1)); */
void perhaps_aliased(const int *from, int *to, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i];
}
