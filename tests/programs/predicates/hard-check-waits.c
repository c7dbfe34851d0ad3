// One check is beyond the engine, and holds back neither the proof nor the bug.
// args: --engine predicates --fuel 30000000
#include <assert.h>
extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned n = __VERIFIER_nondet_uint(), hash = 1, count = 0, mirror = 0;
  while (count < n) {
    hash = hash * hash + 12345u * count + 7u;
    count++;
    mirror++;
  }
  assert(n < 100000 || hash != 99); // unknown
  assert(count == mirror);
  assert(n != 1); // violated: assertion
  return 0;
}
