// By its contract the call uses no argument, so a slice has no statement that gives `x` away.
#include <assert.h>

//@ requires \valid(p); assigns \nothing; ensures \valid(\result);
int *some(int *p) { return p; }

int main(void) {
  int x = 0;
  *some(&x) = 1;
  assert(x == 0); // violated: assertion
}
