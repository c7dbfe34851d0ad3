// A list whose values alternate is split into two lists of one value each.
// args: --engine shape
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

static void *make(size_t size) {
  void *block = malloc(size);
  if (!block)
    abort();
  return block;
}

struct node { int h; struct node *n; };

int main(void) {
  int flag = 1;
  struct node *a = make(sizeof *a), *p = a, *t, *l1 = NULL, *l2 = NULL;
  while (__VERIFIER_nondet_int()) {
    p->h = flag ? 1 : 2;
    flag = !flag;
    p = p->n = make(sizeof *p);
  }
  p->h = 3;
  flag = 1;
  for (p = a; p->h != 3; flag = !flag) {
    t = p;
    p = p->n;
    if (flag) { t->n = l1; l1 = t; } else { t->n = l2; l2 = t; }
  }
  free(p);
  for (; l1; t = l1, l1 = l1->n, free(t))
    assert(l1->h == 1);
  for (; l2; t = l2, l2 = l2->n, free(t))
    assert(l2->h == 2);
  return 0;
}
