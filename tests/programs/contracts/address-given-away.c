// A function with no body may give back, or write through, an address that it was given.
#include <assert.h>

/*@ assigns \nothing; ensures \result == p; */
int *same(int *p);
/*@ assigns \nothing; ensures \valid(\result); */
int *some(int *p);

void through_the_same(void) {
  int x = 0;
  *same(&x) = 1;
  assert(x == 0); // unknown
}

void through_some(void) {
  int x = 0;
  *some(&x) = 1;
  assert(x == 0); // unknown
}
