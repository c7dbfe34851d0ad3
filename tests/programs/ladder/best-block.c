// A block is abstracted as a whole, so intervals see that its statements cancel.
// args: --engine absint --domain intervals --best-transformers
#include <assert.h>
int __VERIFIER_nondet_int(void);

void cancel(unsigned char x) {
  int y = x + 3;
  int z = y - x;
  while (__VERIFIER_nondet_int())
    assert(z == 3);
  assert(y > x); // unknown
}
