// A cell that is unlinked from a doubly linked list can be put back (Knuth).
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

struct node { struct node *left, *right; };

static int contains(struct node *list, struct node *x) {
  while (list && list != x)
    list = list->right;
  return list != NULL;
}

int main(void) {
  struct node *list = make(sizeof *list), *tail = list, *chosen = NULL;
  list->left = list->right = NULL;
  while (__VERIFIER_nondet_int()) {
    struct node *n = make(sizeof *n);
    n->left = tail;
    n->right = NULL;
    tail = tail->right = n;
    if (__VERIFIER_nondet_int())
      chosen = n;
  }
  if (chosen && chosen != tail) {
    chosen->right->left = chosen->left;
    chosen->left->right = chosen->right;
    assert(!contains(list, chosen));
    chosen->right->left = chosen;
    chosen->left->right = chosen;
    assert(contains(list, chosen));
  }
  while (tail) {
    struct node *before = tail->left;
    free(tail);
    tail = before;
  }
  return 0;
}
