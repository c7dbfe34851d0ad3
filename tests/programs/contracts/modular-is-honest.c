// A contract cannot stand in for a body that frees, and with no frame it may write anything.
// args: --modular
#include <assert.h>
#include <stdlib.h>

int counter;

//@ ensures \result == 0;
int zero(void) { return 0; }

//@ requires p == \null; assigns \nothing;
void release(int *p) { free(p); } // unknown

//@ requires counter == 1;
void after_no_frame(void) {
  assert(zero() == 0);
  assert(counter == 1); // unknown
}

//@ requires \valid(p); requires *p == 1;
void after_free(int *p) {
  release(NULL);
  *p = 0; // unknown
}
