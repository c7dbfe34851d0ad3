// A tree is walked by turning its links round (Deutsch, Schorr and Waite), and is a tree again.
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

struct tree { struct tree *left, *right; };

static struct tree *leaf(void) {
  struct tree *t = make(sizeof *t);
  t->left = t->right = NULL;
  return t;
}

static struct tree *any_tree(void) {
  struct tree *root = leaf();
  while (__VERIFIER_nondet_int()) {
    struct tree *n = root;
    while (n->left && n->right)
      n = __VERIFIER_nondet_int() ? n->left : n->right;
    if (!n->left && __VERIFIER_nondet_int())
      n->left = leaf();
    if (!n->right && __VERIFIER_nondet_int())
      n->right = leaf();
  }
  return root;
}

int main(void) {
  struct tree sentinel, *root = any_tree(), *n = root, *pred = &sentinel, *succ;
  while (n != &sentinel) {
    succ = n->left;
    n->left = n->right;
    n->right = pred;
    pred = n;
    n = succ;
    if (!n) {
      n = pred;
      pred = NULL;
    }
  }
  if (pred != root)
    ((struct tree *)NULL)->left = NULL;
  while (root) {
    pred = NULL;
    n = root;
    while (n->left || n->right) {
      pred = n;
      n = n->left ? n->left : n->right;
    }
    if (!pred)
      root = NULL;
    else if (n == pred->left)
      pred->left = NULL;
    else
      pred->right = NULL;
    free(n);
  }
  return 0;
}
