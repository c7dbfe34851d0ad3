// A reversal in place, by way of a callee whose arguments may alias.
// args: --as-written

/*@ requires \valid(p) && \valid(q);
    assigns *p, *q;
    ensures *p == \old(*q) && *q == \old(*p); */
void exchange(int *p, int *q) {
  int kept = *p;
  *p = *q;
  *q = kept;
}

/*@ requires n >= 0 && \valid(a + (0 .. n-1));
    assigns a[0 .. n-1];
    ensures \forall integer k; 0 <= k < n ==> a[k] == \old(a[n - 1 - k]); */
void mirror(int *a, int n) {
  int i = 0, j = n - 1;
  /*@ loop invariant 0 <= i && i + j == n - 1 && i <= j + 1;
      loop invariant \forall integer k; 0 <= k < i || j < k < n ==> a[k] == \at(a[n - 1 - k], Pre);
      loop invariant \forall integer k; i <= k <= j ==> a[k] == \at(a[k], Pre);
      loop assigns i, j, a[0 .. n-1];
      loop variant j - i + 1; */
  while (i < j)
    exchange(a + i++, a + j--);
}

/*@ requires n >= 0 && \valid(a + (0 .. n-1));
    assigns a[0 .. n-1];
    ensures \forall integer k; 0 <= k < n ==> a[k] == \old(a[k]); */
void there_and_back(int *a, int n) {
  mirror(a, n);
  mirror(a, n);
}
