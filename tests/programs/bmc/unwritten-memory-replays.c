// The values of unwritten variables and elements are inputs too.
// args: --engine bmc --no-check uninitialized
#include <assert.h>
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  int cells[1000], scalar;
  unsigned i = __VERIFIER_nondet_uint() % 1000, j = __VERIFIER_nondet_uint() % 1000;
  cells[i] = 5;
  int first = cells[j], again = cells[j];
  assert(first == again);
  if (first == 123456 && cells[7] == -9)
    assert(scalar != 777777); // violated: assertion
}
