// Recursive procedures on binary trees.
// args: --engine shape
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct tree { int key; struct tree *left, *right; };

static struct tree *insert(struct tree *tree, int key) {
  if (!tree) {
    tree = malloc(sizeof *tree);
    if (!tree)
      abort();
    tree->key = key;
    tree->left = tree->right = 0;
  } else if (key < tree->key) {
    tree->left = insert(tree->left, key);
  } else {
    tree->right = insert(tree->right, key);
  }
  return tree;
}

static void mirror(struct tree *tree) {
  if (tree) {
    struct tree *left = tree->left;
    tree->left = tree->right;
    tree->right = left;
    mirror(tree->left);
    mirror(tree->right);
  }
}

static void destroy(struct tree *tree) {
  if (tree) {
    destroy(tree->left);
    destroy(tree->right);
    free(tree);
  }
}

int main(void) {
  struct tree *tree = 0;
  while (__VERIFIER_nondet_int())
    tree = insert(tree, __VERIFIER_nondet_int());
  mirror(tree);
  destroy(tree);
}
