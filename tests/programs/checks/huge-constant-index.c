// An offset that would wrap around the address space has still left its object.
// args: --data-model ILP32
#include <stddef.h>
int __VERIFIER_nondet_int(void);

int cells[4];

int main(void) {
  int *first = cells, *second = cells + 1;
  if (__VERIFIER_nondet_int())
    return first[0x40000001]; // violated: bounds
  if (__VERIFIER_nondet_int())
    return first[0x100000000ll]; // violated: bounds
  return second[(size_t)-1];
}
