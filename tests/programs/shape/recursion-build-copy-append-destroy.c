// Recursive procedures on lists of any length make no bad access and lose nothing.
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

static struct node *build(void) {
  return __VERIFIER_nondet_int() ? make(1, build()) : 0;
}

static struct node *copy(struct node *list) {
  return list ? make(list->value, copy(list->next)) : 0;
}

static struct node *append(struct node *first, struct node *second) {
  if (!first)
    return second;
  first->next = append(first->next, second);
  return first;
}

static struct node *reverse(struct node *list, struct node *done) {
  if (!list)
    return done;
  struct node *rest = list->next;
  list->next = done;
  return reverse(rest, list);
}

int main(void) {
  struct node *list = build();
  list = reverse(append(copy(list), list), 0);
  for (struct node *p = list; p; p = p->next)
    assert(p->value == 1);
  destroy(list);
}
