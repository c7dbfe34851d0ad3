// The solver finds the key with the counter let loose, and the interpreter runs the rounds.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

int main(void) {
  int key = __VERIFIER_nondet_int();
  unsigned i = 0, last = 0;
  while (i < 50000) {
    last = i;
    i++;
  }
  assert(last != 49999 || key / 7 != 123456); // violated: assertion
  return 0;
}
