/*@ requires 0 <= n <= 1000;
    ensures \result <= 3 * n; */
int legs(int n) {
    int stools = 0, sum = 0;
    /*@
      loop invariant 0 <= stools <= n;
      loop invariant sum <= 3 * n; // TODO
    */
    while (stools < n) {
        stools++;
        sum += 3;
    }
    return sum;
}
