// Links back to the callers' cells do not make those part of what a call is passed.
// args: --engine shape
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { struct node *next, *prev; };

static void destroy(struct node *list) {
  if (list) {
    destroy(list->next);
    free(list);
  }
}

int main(void) {
  struct node *list = 0;
  while (__VERIFIER_nondet_int()) {
    struct node *cell = malloc(sizeof *cell);
    if (!cell)
      break;
    cell->next = list;
    cell->prev = 0;
    if (list)
      list->prev = cell;
    list = cell;
  }
  destroy(list);
}
