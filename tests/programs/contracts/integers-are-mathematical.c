// Nothing in a contract overflows or wraps.
#include <limits.h>

/*@ requires INT_MIN <= a + b <= INT_MAX;
    ensures \result == a + b; */
int add(int a, int b) { return a + b; }

/*@ ensures \result == a + b; // violated: postcondition
*/
unsigned wraps(unsigned a, unsigned b) { return a + b; }

/*@ ensures \result == (unsigned)(a + b);
    ensures \result - 1 < \result;
    ensures -\result <= 0; */
unsigned says_so(unsigned a, unsigned b) { return a + b; }

/*@ requires a * a * a * a * a == 32;
    ensures \result == 1; // violated: postcondition
*/
long fifth(long a) { return a; }

/*@ requires 0 < d <= 9 && -20 <= n <= 20;
    ensures \result * d + n % d == n;
    ensures n >> 1 <= n / 2 && n << 2 == 4 * n && (n & 1) + (~n & 1) == 1; */
int quotient(int n, int d) { return n / d; }
