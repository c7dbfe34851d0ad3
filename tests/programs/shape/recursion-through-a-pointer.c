// A recursion may pass the address of a link, and two functions may call each other.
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

static void drop_odd(struct node **link);

static void drop_even(struct node **link) {
  if (*link)
    drop_odd(&(*link)->next);
}

static void drop_odd(struct node **link) {
  struct node *cell = *link;
  if (cell) {
    *link = cell->next;
    free(cell);
    drop_even(link);
  }
}

int main(void) {
  struct node *list = 0;
  while (__VERIFIER_nondet_int())
    list = make(1, list);
  drop_odd(&list);
  destroy(list);
}
