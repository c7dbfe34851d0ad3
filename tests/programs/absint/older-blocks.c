// A store to the latest block of a site leaves the older ones as they were.
// args: --engine absint
#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
int *latest;

int main(void) {
  int *first = NULL;
  while (__VERIFIER_nondet_int()) {
    latest = malloc(sizeof *latest); // unknown
    if (!latest)
      abort();
    *latest = first ? 2 : 1;
    if (!first)
      first = latest;
  }
  if (first) {
    assert(*first >= 1 && *first <= 2);
    assert(*first == 2); // unknown
  }
  return 0;
}
