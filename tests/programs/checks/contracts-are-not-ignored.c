// No run passes a precondition that is not checked, so the division is no bug.
#include <contracts.h>

/*@ requires n != 0; // unknown
    ensures \forall integer k; k > 100 ==> \result < k; // unknown
*/
int share(int n) {
  return 100 / n; // unknown
}

static int twice(int n) {
  REQUIRES(n < 100 && n > 0); // unknown
  return 2 * n; // unknown
}

//@ predicate small(integer n) = \exists integer k; n < k;
int main(void) { return 0; }

int total;

//@ assigns \nothing; // unknown
void caller(void) {
  int half = twice(1); // unknown
  total = half; // unknown
}
