// Only blocks that live together have different addresses, so a slice must keep the `free`.
// args: --property unreach-call --fuel 5000000
#include <stdint.h>
#include <stdlib.h>
void reach_error(void);
int __VERIFIER_nondet_int(void);

int main(void) {
  int *first = malloc(4);
  uintptr_t address = (uintptr_t)first;
  free(first);
  int *second = malloc(4);
  if (__VERIFIER_nondet_int() && (uintptr_t)second == address)
    reach_error(); // unknown
  return 0;
}
