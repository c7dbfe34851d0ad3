// The state is tracked as an explicit value, and a predicate is needed in one state only.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

enum state { IDLE, ASKED, GRANTED, DONE };

int main(void) {
  enum state state = IDLE;
  int ticket = 0, served = 0;
  while (__VERIFIER_nondet_int()) {
    switch (state) {
    case IDLE:
      ticket = __VERIFIER_nondet_int();
      state = ASKED;
      break;
    case ASKED:
      served = __VERIFIER_nondet_int();
      if (served == ticket)
        state = GRANTED;
      break;
    case GRANTED:
      assert(served == ticket);
      state = DONE;
      break;
    default:
      state = IDLE;
    }
  }
  return 0;
}
