// Is n one of the first seven primes?
int is_small_prime(int n) {
    int primes[7] = {2, 3, 5, 7, 11, 13, 17};
    for (int i = 0; i <= 7; i++) {
        if (primes[i] == n)
            return 1;
    }
    return 0;
}
