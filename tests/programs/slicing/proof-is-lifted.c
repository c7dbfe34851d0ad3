// The proof needs nothing of the hash, whose multiplications keep the solver busy.
// args: --fuel 10000000
#include <assert.h>
unsigned __VERIFIER_nondet_uint(void);

struct counters { unsigned up, down; };

static void step(struct counters *c) {
  c->up += 3;
  c->down -= 3;
}

int main(void) {
  unsigned start = __VERIFIER_nondet_uint(), hash = __VERIFIER_nondet_uint();
  struct counters c = {0, start};
  while (__VERIFIER_nondet_uint()) {
    for (int i = 0; i < 40; i++)
      hash = (hash * hash + c.up) ^ (hash >> 3);
    step(&c);
  }
  assert(c.up + c.down == start);
  return 0;
}
