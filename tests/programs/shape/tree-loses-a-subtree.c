// A right subtree is forgotten when there is a left one too.
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

static void *make(size_t size) {
  void *block = malloc(size); // violated: leak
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

struct item { struct item *next; struct tree *tree; };

static struct item *push(struct item *stack, struct tree *tree) {
  if (!tree)
    return stack;
  struct item *top = make(sizeof *top);
  top->next = stack;
  top->tree = tree;
  return top;
}

int main(void) {
  struct item *stack = push(NULL, any_tree());
  while (stack) {
    struct item *top = stack;
    struct tree *t = top->tree;
    stack = push(top->next, t->left ? t->left : t->right);
    free(top);
    free(t);
  }
  return 0;
}
