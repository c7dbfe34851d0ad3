// Loops that end, cannot fail and do not touch `x` are skipped on the way to the bug.
#include <assert.h>
int __VERIFIER_nondet_int(void);

static unsigned table[64];
static unsigned stir(unsigned value) { return value * 2654435761u + 1; }

int main(void) {
  int x = __VERIFIER_nondet_int();
  unsigned noise = 1;
  for (unsigned long round = 4000000000ul; round > 0; round--)
    for (int i = 0; i < 1000000; i++)
      table[i % 64] = noise = stir(noise);
  assert(x != 4242); // violated: assertion // says: leaves out the loop on line 11
  return 0;
}
