// A recursive call is judged by the contract
// that is being proved: that is induction.

/*@ assigns \nothing;
    ensures n > 100 ==> \result == n - 10;
    ensures n <= 100 ==> \result == 91; */
int f91(int n) {
    if (n > 100)
        return n - 10;
    return f91(f91(n + 11));
}
