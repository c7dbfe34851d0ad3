// args: --engine absint --domain intervals --property unreach-call
// Narrowing makes each `free` certain, which gives more partitions than there is room for.
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
void reach_error(void);
int half = 25, limit = 50;

int main(void) {
  int i = 0, done = 0;
again:
  if (done) {
    reach_error(); // unknown
    return 0;
  }
  if (__VERIFIER_nondet_int()) {
    if (i >= limit) return 0;
    i++;
    goto again;
  }
  if (i < half) return 0;
  char *a = malloc(1), *b = malloc(1), *c = malloc(1);
  if (i > limit) a = b = c = 0;
  done = 1;
  switch (__VERIFIER_nondet_int()) {
    case 0: free(a); goto again;
    case 1: free(b); goto again;
    case 2: free(c); goto again;
  }
  free(a);
  free(b);
  goto again;
}
