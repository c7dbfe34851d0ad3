// Each invariant is true on every run. But a
// proof needs them to survive any round.

/*@ requires 0 <= n <= 100;
    ensures \result <= 2 * n; */
int twice(int n) {
    int i = 0, sum = 0;
    /*@ loop invariant 0 <= i <= n;
        loop invariant sum == 2 * i; */
    while (i < n) {
        i++;
        sum += 2;
    }
    return sum;
}
