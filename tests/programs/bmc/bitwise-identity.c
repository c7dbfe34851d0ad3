// Bit-vectors decide what the integers only approximate.
// args: --engine bmc
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
  assert((a & b) + ((a ^ b) >> 1) == ((unsigned long long)a + b) / 2);
  assert((a ^ b) * 2654435761u != 0x12345678u); // violated: assertion
}
