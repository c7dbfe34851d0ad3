// Each cell of a tree owns a ring.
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

struct ring { struct ring *next; };
struct tree { struct tree *left, *right; struct ring *ring; };

static struct tree *leaf(void) {
  struct tree *t = make(sizeof *t);
  t->left = t->right = NULL;
  t->ring = make(sizeof *t->ring);
  t->ring->next = t->ring;
  while (__VERIFIER_nondet_int()) {
    struct ring *cell = make(sizeof *cell);
    cell->next = t->ring->next;
    t->ring->next = cell;
  }
  return t;
}

int main(void) {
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
  while (root) {
    struct tree **link = &root;
    while ((*link)->left || (*link)->right)
      link = (*link)->left ? &(*link)->left : &(*link)->right;
    struct ring *ring = (*link)->ring;
    while (ring != ring->next) {
      struct ring *cell = ring->next;
      ring->next = cell->next;
      free(cell);
    }
    free(ring);
    free(*link);
    *link = NULL;
  }
  return 0;
}
