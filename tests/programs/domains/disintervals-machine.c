// The states of a machine turn up one round after another, and stay apart.
// args: --engine absint --domain disintervals
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int state = 0;
  while (__VERIFIER_nondet_int()) {
    switch (state) {
    case 0: state = 40; break;
    case 40: state = 10; break;
    case 10: state = 30; break;
    case 30: state = 20; break;
    case 20: state = 0; break;
    default: assert(0);
    }
  }
  return 0;
}
