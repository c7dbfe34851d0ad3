// Arrays on the heap, of structs and of pointers, walked by pointers and filled in bulk.
// args: --engine absint
#include <assert.h>
int __VERIFIER_nondet_int(void);
#include <stdlib.h>
#include <string.h>

static int *allocate(int n) {
  int *block = malloc(n * sizeof(int));
  if (!block) abort();
  return block;
}

void by_pointer(int n) {
  if (n < 1 || n > 100000) return;
  int *a = allocate(n), *b = allocate(n);
  for (int *p = a; p < a + n; p++) *p = 7;
  for (int *p = a + n; p != a;) *--p += 1;
  for (int i = 0; i < n; i++) assert(a[i] == 8);
  for (int i = 0; i < n; i++) a[i] = __VERIFIER_nondet_int();
  for (int *from = a, *to = b, left = n; left > 0; left--) *to++ = *from++;
  for (int i = 0; i < n; i++) assert(b[i] == a[i]);
  free(a);
  free(b);
}

void members(int n) {
  if (n < 1 || n > 100000) return;
  struct item { int key; char tag; double weight; } items[n];
  for (int i = n - 1; i >= 0; i--) {
    items[i].key = i;
    items[i].tag = 'x';
    items[i].weight = 0.5;
  }
  for (int i = 0; i < n; i++) assert(items[i].key == i && items[i].tag == 'x' && items[i].weight > 0);
}

void pointers(int n) {
  static int shared;
  int *slots[5000] = {0};
  if (n > 5000) return;
  for (int i = 0; i < 5000; i++) slots[i] = &shared;
  for (int i = 0; i < n; i++) *slots[i] = 1;
}

void bulk(int n) {
  if (n < 1 || n > 100000) return;
  int a[n], b[n];
  for (int i = 0; i < n; i++) a[i] = i;
  memcpy(b, a, n * sizeof(int));
  for (int i = 0; i < n; i++) assert(b[i] == i);
  memset(a, 0, n * sizeof(int));
  for (int i = 0; i < n; i++) assert(a[i] == 0);
}

void matrix(void) {
  int m[300][200];
  for (int i = 0; i < 300; i++)
    for (int j = 0; j < 200; j++) m[i][j] = 3;
  for (int j = 0; j < 200; j++)
    for (int i = 0; i < 300; i++) assert(m[i][j] == 3);
}
