// A caller's pointer into the cells that it passes follows what the callee does to them.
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

static void mark(struct node *list) {
  if (list) {
    list->value = 2;
    mark(list->next);
  }
}

int main(void) {
  struct node *last = make(1, 0), *list = last, *apart = make(1, 0);
  while (__VERIFIER_nondet_int())
    list = make(1, list);
  mark(list);
  assert(last->value == 2 && apart->value == 1);
  destroy(list);
  free(apart);
}
