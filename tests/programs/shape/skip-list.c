// A skip list of two levels, with cells put in at any place and height.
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

struct item { struct item *low, *high; };
struct list { struct item *head, *tail; };

static void insert(struct list *list) {
  struct item *above = list->head;
  while (above->high != list->tail && __VERIFIER_nondet_int())
    above = above->high;
  struct item *before = above;
  while (before->low != above->high && __VERIFIER_nondet_int())
    before = before->low;
  struct item *item = make(sizeof *item);
  item->low = before->low;
  before->low = item;
  if (__VERIFIER_nondet_int()) {
    item->high = above->high;
    above->high = item;
  }
}

int main(void) {
  struct list *list = make(sizeof *list);
  list->head = make(sizeof *list->head);
  list->tail = make(sizeof *list->tail);
  list->head->low = list->head->high = list->tail;
  list->tail->low = list->tail->high = NULL;
  while (__VERIFIER_nondet_int())
    insert(list);
  while (list->head) {
    struct item *first = list->head;
    list->head = first->low;
    free(first);
  }
  free(list);
  return 0;
}
