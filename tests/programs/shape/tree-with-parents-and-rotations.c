// A search tree with parent pointers stays one under insertion and rotation.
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

struct tree { struct tree *child[2], *parent; int key; };
struct tree *root;

static void rotate(struct tree *x) {
  struct tree *y = x->child[1];
  x->child[1] = y->child[0];
  if (y->child[0])
    y->child[0]->parent = x;
  y->parent = x->parent;
  if (!x->parent)
    root = y;
  else
    x->parent->child[x == x->parent->child[1]] = y;
  y->child[0] = x;
  x->parent = y;
}

int main(void) {
  while (__VERIFIER_nondet_int()) {
    int key = __VERIFIER_nondet_int();
    struct tree **link = &root, *parent = NULL;
    while (*link) {
      parent = *link;
      link = &parent->child[key > parent->key];
    }
    *link = make(sizeof **link);
    **link = (struct tree){{NULL, NULL}, parent, key};
    while (parent && __VERIFIER_nondet_int())
      parent = parent->parent;
    if (parent && parent->child[1])
      rotate(parent);
  }
  for (struct tree *t = root; t;) {
    if (t->child[0] || t->child[1]) {
      t = t->child[!t->child[0]];
      continue;
    }
    struct tree *up = t->parent;
    if (up)
      up->child[up->child[1] == t] = NULL;
    free(t);
    t = up;
  }
  return 0;
}
