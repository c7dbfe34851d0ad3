// Elements are related to their index, to scalars, and to the elements of other arrays.
// args: --engine absint --domain segments,intervals,equalities
#include <assert.h>
int __VERIFIER_nondet_int(void);
enum { N = 100000 };

void identity(void) {
  int a[N];
  for (int i = 0; i < N; i++) a[i] = i;
  for (int i = 0; i < N; i++) assert(a[i] == i);
}

void maximum(void) {
  int a[N];
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  int max = a[0];
  for (int i = 1; i < N; i++)
    if (a[i] > max) max = a[i];
  for (int i = 0; i < N; i++) assert(a[i] <= max);
}

void position_of_minimum(void) {
  int a[N], best = 0;
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < N; i++)
    if (a[i] < a[best]) best = i;
  for (int i = 0; i < N; i++) assert(a[best] <= a[i]);
}

void find(int wanted) {
  int a[N], i;
  for (i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  for (i = 0; i < N && a[i] != wanted; i++) {}
  for (int j = 0; j < i; j++) assert(a[j] != wanted);
}

void copy(void) {
  int a[N], b[N], c[N];
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < N; i++) b[i] = a[i];
  for (int i = 0; i < N; i++) {
    int value = b[i];
    c[i] = value;
  }
  for (int i = 0; i < N; i++) assert(c[i] == a[i]);
}

void mirror(void) {
  int a[N], b[N];
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 0, j = N - 1; i < N; i++, j--) b[i] = a[j];
  for (int i = 0; i < N; i++) assert(b[i] == a[N - 1 - i]);
}

void compare(void) {
  int a[N], b[N], same = 1;
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int(), b[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < N; i++)
    if (a[i] != b[i]) same = 0;
  for (int i = 0; i < N && same; i++) assert(a[i] == b[i]);
}

void flagged(void) {
  int a[N], b[N] = {0};
  for (int i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < N; i++)
    if (a[i] == 10) b[i] = 20;
  for (int i = 0; i < N; i++)
    if (a[i] == 10) assert(b[i] == 20);
}

void sentinel(int marker, int position) {
  int a[N], i;
  for (i = 0; i < N; i++) a[i] = __VERIFIER_nondet_int();
  if (position < 0 || position >= N) return;
  a[position] = marker;
  for (i = 0; a[i] != marker; i++) {}
  assert(i <= position);
}

void indices(int n) {
  if (n < 1 || n > N) return;
  int order[n], data[n];
  for (int i = 0; i < n; i++) order[i] = n - 1 - i;
  for (int i = 0; i < n; i++) data[order[i]] = 0;
}
