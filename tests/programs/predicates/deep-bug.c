// The bug lies behind three hundred rounds, which explicit values unroll.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int key = __VERIFIER_nondet_int(), i = 0;
  while (i < 300 && __VERIFIER_nondet_int() == i)
    i++;
  assert(i < 300 || key != 123456); // violated: assertion
  return 0;
}
