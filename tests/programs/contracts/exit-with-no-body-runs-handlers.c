#include <assert.h>
#include <stdlib.h>

int is_busy;

static void at_end(void) {
  assert(!is_busy); // violated: assertion
}

//@ assigns \nothing; exits \true;
void may_stop(void);

int main(void) {
  atexit(at_end);
  is_busy = 1;
  may_stop();
  is_busy = 0;
}
