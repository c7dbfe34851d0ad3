// A fill of uncertain length may overwrite a part of an element.
// args: --engine absint
#include <assert.h>
#include <string.h>
unsigned char __VERIFIER_nondet_uchar(void);

int main(void) {
  int whole = 0x01020304, halves[2] = {0x01020304, 0x01020304};
  memset(&whole, 9, __VERIFIER_nondet_uchar() % 3);
  assert(whole == 0x01020304); // unknown
  memset(halves, 0, __VERIFIER_nondet_uchar() % 3 * sizeof(int));
  assert(halves[0] >= 0 && halves[1] <= 0x01020304);
  return 0;
}
