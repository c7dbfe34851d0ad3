// An address that went through a mix of two is still followed, or else nothing is claimed.
// args: --engine bmc --property unreach-call
#include <stdint.h>
extern void reach_error(void);

int main(void) {
  int x = 0, y = 0;
  uintptr_t link = (uintptr_t)&x ^ (uintptr_t)&y;
  *(int *)(link ^ (uintptr_t)&y) = 1;
  if (x == 1)
    reach_error(); // violated: reach-error
}
