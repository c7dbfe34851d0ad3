// The solver is told what it means for a result or an access to be out of range.
// args: --engine absint
#include <stdlib.h>

int average(int a, int b) { return (a & b) + ((a ^ b) >> 1); }

int sum(int a, int b) { return (a | b) + (a ^ b); } // unknown

void mark(unsigned char n, unsigned char mask) {
  char *bytes = malloc(n + 1);
  if (bytes) {
    bytes[(n | mask) - mask] = 1;
    bytes[n ^ mask] = 1; // unknown
  }
  free(bytes);
}
