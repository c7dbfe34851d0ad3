// Elements keep their congruences and their gaps.
// args: --engine absint --domain segments,congruences,disintervals
#include <assert.h>
int __VERIFIER_nondet_int(void);

void even(void) {
  int a[5000];
  for (int i = 0; i < 5000; i++) a[i] = 2 * (__VERIFIER_nondet_int() % 100);
  for (int i = 0; i < 5000; i++) a[i] = a[i] + 4;
  for (int i = 0; i < 5000; i++) assert(a[i] % 2 == 0);
  for (int i = 0; i < 5000; i++) assert(a[i] % 4 == 0); // unknown
}

void sparse(void) {
  int a[5000];
  for (int i = 0; i < 5000; i++)
    if (__VERIFIER_nondet_int()) a[i] = 1; else a[i] = 9;
  for (int i = 0; i < 5000; i++) assert(a[i] != 5);
}
