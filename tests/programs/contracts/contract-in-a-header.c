// The prototype and the definition name the parameter differently, and both contracts hold.
// args: two-files/counter.c
#include "two-files/counter.h"

int main(void) {
  struct counter c = {0, 1};
  increment(&c);
  increment(&c); // violated: precondition
  return 0;
}
