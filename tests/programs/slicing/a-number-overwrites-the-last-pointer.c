// Nothing reads the union, but a write of any type may lose the block that it holds.
#include <stdlib.h>
unsigned __VERIFIER_nondet_uint(void);

static union { void *block; double real; } slot;

int main(void) {
  slot.block = malloc(1); // violated: leak
  unsigned noise = 1;
  for (unsigned i = 0; i < 300000; i++)
    noise = noise * noise + i;
  slot.real = 1;
  return 0;
}
