/*@ requires n >= 0;
    ensures \result == n; */
int count(int n) {
    int i = 0;
    /*@
      loop invariant i <= n;
    */
    while (i < n)
        i++;
    return i;
}
