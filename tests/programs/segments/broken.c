// Each assertion can fail, in a way that a careless segmentation would miss.
// args: --engine absint --domain segments,subpolyhedra,congruences
#include <assert.h>
int __VERIFIER_nondet_int(void);
enum { N = 1000 };
static int a[N], b[N];

static void fill(int n) {
  for (int i = 0; i < n; i++) a[i] = 1;
}

void one_short(void) {
  fill(N - 1);
  for (int i = 0; i < N; i++) assert(a[i] == 1); // unknown
}

void empty(int n) {
  if (n < 0 || n > N) return;
  fill(n);
  assert(a[0] == 1); // unknown
}

void alias(int choice) {
  int *p = choice ? a : b;
  fill(N);
  p[5] = 2;
  for (int i = 0; i < N; i++) assert(a[i] == 1); // unknown
}

void narrower_write(int at) {
  fill(N);
  if (at >= 0 && at < N) ((char *)a)[at] = 1;
  for (int i = 0; i < N; i++) assert(a[i] == 1); // unknown
}

void wrapped_index(void) {
  for (int i = 0; i < 300; i++) a[(unsigned char)i] = 1;
  for (int i = 0; i < 300; i++) assert(a[i] == 1); // unknown
}

void wrapped_value(void) {
  unsigned char bytes[N];
  for (int i = 0; i < N; i++) bytes[i] = i;
  for (int i = 0; i < N; i++) assert(bytes[i] == i); // unknown
}

void skipped(void) {
  for (int i = 0; i < N; i += 2) a[i] = 1;
  for (int i = 0; i < N; i++) assert(a[i] == 1); // unknown
}

void source_changes(void) {
  for (int i = 0; i < N; i++) b[i] = a[i];
  a[7] ^= 1;
  for (int i = 0; i < N; i++) assert(b[i] == a[i]); // unknown
}

void scalar_changes(short value) {
  for (int i = 0; i < N; i++) a[i] = value;
  value = 0;
  for (int i = 0; i < N; i++) assert(a[i] == value); // unknown
}

static void spoil(int depth) {
  if (depth > 0) spoil(depth - 1); else a[3] = 0;
}

void recursion(int depth) {
  fill(N);
  spoil(depth);
  for (int i = 0; i < N; i++) assert(a[i] == 1); // unknown
}

void overlapping_copy(void) {
  int *to = a + 1;
  for (int i = 0; i < N; i++) a[i] = i;
  for (int i = 0; i < N - 1; i++) to[i] = a[i];
  for (int i = 0; i < N - 1; i++) assert(to[i] == i); // unknown
}
