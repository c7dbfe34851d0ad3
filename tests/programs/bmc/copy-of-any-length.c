// A fill or a copy is exact whatever its length.
// args: --engine bmc
#include <assert.h>
#include <stdlib.h>
#include <string.h>
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned n = __VERIFIER_nondet_uint() % 100000 + 2, k = __VERIFIER_nondet_uint() % 100000;
  char *from = malloc(n), *to = calloc(n, 1);
  if (from && to && k < n) {
    memset(from, 7, n);
    memcpy(to + 1, from, n - 1);
    assert(to[k] == (k ? 7 : 0));
    assert(to[k] == 7); // violated: assertion
  }
  free(from);
  free(to);
}
