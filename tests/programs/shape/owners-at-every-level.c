// Lists of lists of lists, in which each cell points to all its owners.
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

struct l0 { struct l0 *next; struct l1 *down; };
struct l1 { struct l2 *down; struct l1 *next; struct l0 *top0; };
struct l2 { struct l2 *next; struct l3 *down; struct l0 *top0; struct l1 *top1; };
struct l3 { struct l3 *next; void *data; struct l0 *top0; struct l1 *top1; struct l2 *top2; };

static void add3(struct l2 *owner) {
  struct l3 *c = make(sizeof *c);
  *c = (struct l3){owner->down, make(119), owner->top0, owner->top1, owner};
  owner->down = c;
}

static void add2(struct l1 *owner) {
  struct l2 *c = make(sizeof *c);
  *c = (struct l2){NULL, NULL, owner->top0, owner};
  do add3(c); while (__VERIFIER_nondet_int());
  c->next = owner->down;
  owner->down = c;
}

static void add1(struct l0 *owner) {
  struct l1 *c = make(sizeof *c);
  *c = (struct l1){NULL, NULL, owner};
  do add2(c); while (__VERIFIER_nondet_int());
  c->next = owner->down;
  owner->down = c;
}

int main(void) {
  struct l0 *list = NULL;
  do {
    struct l0 *c = make(sizeof *c);
    c->down = NULL;
    do add1(c); while (__VERIFIER_nondet_int());
    c->next = list;
    list = c;
  } while (__VERIFIER_nondet_int());
  for (struct l0 *a = list, *a_next; a; a_next = a->next, free(a), a = a_next)
    for (struct l1 *b = a->down, *b_next; b; b_next = b->next, free(b), b = b_next)
      for (struct l2 *c = b->down, *c_next; c; c_next = c->next, free(c), c = c_next)
        for (struct l3 *d = c->down, *d_next; d; d_next = d->next, free(d), d = d_next) {
          assert(d->top0 == a && d->top1 == b && d->top2 == c);
          free(d->data);
        }
  return 0;
}
