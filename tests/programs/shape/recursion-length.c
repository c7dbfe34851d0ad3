// A summary relates a procedure's result to the length of its list.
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

static int length(struct node *list) {
  return list ? 1 + length(list->next) : 0;
}

int main(void) {
  struct node *list = 0;
  int made = 0;
  while (made < 1000000 && __VERIFIER_nondet_int()) {
    list = make(0, list);
    made++;
  }
  assert(length(list) == made);
  destroy(list);
}
