// The variant falls in each round and stays
// above zero, so the loop must end.

/*@ requires a > 0 && b > 0;
    terminates \true;
    ensures \result > 0; */
int gcd(int a, int b) {
    /*@ loop invariant a > 0 && b > 0;
        loop variant a + b; */
    while (a != b) {
        if (a > b)
            a -= b;
        else
            b -= a;
    }
    return a;
}
