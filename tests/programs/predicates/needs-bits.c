// The integers only approximate these operators, so the proof is over bit-vectors.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned plain = __VERIFIER_nondet_uint(), key = __VERIFIER_nondet_uint();
  unsigned secret = plain ^ key;
  while (__VERIFIER_nondet_int()) {
    unsigned change = __VERIFIER_nondet_uint();
    secret ^= change;
    key ^= change;
  }
  assert((secret ^ key) == plain);
  return 0;
}
