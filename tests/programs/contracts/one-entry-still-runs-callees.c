// With one entry nothing else answers for the callee, so its real failure must not pass unseen.
// args: --entry main --modular
#include <limits.h>

/*@ requires x >= 0;
    assigns \nothing;
    ensures \result > x; // unknown
*/
int next(int x) {
  return x + 1; // violated: overflow
}

int main(void) { return next(INT_MAX) > 0; }
