// Going backwards crosses a join, a call and a loop that leaves the variables alone.
// args: --engine absint
#include <assert.h>
int __VERIFIER_nondet_int(void);

static unsigned mix(unsigned a, unsigned b) { return a ^ b; }

void round_trip(unsigned plain, unsigned key, unsigned rounds) {
  if (key & 1)
    key = ~key;
  unsigned secret = mix(plain, key), other = secret;
  while (__VERIFIER_nondet_int()) {
    rounds++;
    other ^= rounds;
  }
  assert(mix(secret, key) == plain);
  assert(mix(other, key) == plain); // unknown
}
