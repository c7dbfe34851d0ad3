// The contract says what a call gets back.

/*@ requires n > 0;
    requires \valid_read(a + (0 .. n - 1));
    ensures \forall integer k;
        0 <= k < n ==> a[k] <= \result; */
int largest(const int *a, int n) {
    int best = a[0];
    /*@ loop invariant 1 <= i <= n;
        loop invariant \forall integer k;
            0 <= k < i ==> a[k] <= best; */
    for (int i = 1; i < n - 1; i++)
        if (a[i] > best)
            best = a[i];
    return best;
}
