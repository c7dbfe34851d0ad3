// A callee that frees a cell leaves its caller's pointer to it dangling.
// args: --engine shape
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { int value; struct node *next; };

static struct node *make(int value, struct node *next) {
  struct node *cell = malloc(sizeof *cell);
  if (!cell)
    abort();
  cell->value = value;
  cell->next = next;
  return cell;
}

static void destroy(struct node *list) {
  if (list) {
    destroy(list->next);
    free(list);
  }
}

int main(void) {
  struct node *last = make(1, 0), *list = last;
  while (__VERIFIER_nondet_int())
    list = make(1, list);
  destroy(list);
  return last->value; // unknown
}
