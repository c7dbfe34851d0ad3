// The slice leaves the counter out, so the long loop is not unrolled.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int key = __VERIFIER_nondet_int(), copy = key;
  for (unsigned i = 0; i < 1000000000; i++)
    if (__VERIFIER_nondet_int())
      copy = key = __VERIFIER_nondet_int();
  assert(copy == key);
  return 0;
}
