// Inputs from the integers do not replay, so the path is solved again over bit-vectors.
// args: --engine predicates
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
  assert((a & b) != 0x1230 || (a | b) != 0x7377); // violated: assertion
  return 0;
}
