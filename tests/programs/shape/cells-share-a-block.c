// Each of a list's sublists shares one block that no variable points to.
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

struct shared { int uses; };
struct inner { struct inner *next, *prev; struct shared *shared; };
struct outer { struct outer *next; struct inner *first, *last; };

int main(void) {
  struct outer *list = NULL;
  while (__VERIFIER_nondet_int()) {
    struct outer *o = make(sizeof *o);
    struct shared *shared = make(sizeof *shared);
    *o = (struct outer){list, NULL, NULL};
    list = o;
    do {
      struct inner *i = make(sizeof *i);
      *i = (struct inner){NULL, o->last, shared};
      *(o->last ? &o->last->next : &o->first) = i;
      o->last = i;
    } while (__VERIFIER_nondet_int());
  }
  while (list) {
    struct outer *o = list;
    list = o->next;
    free(o->first->shared);
    while (o->last) {
      struct inner *i = o->last;
      o->last = i->prev;
      free(i);
    }
    free(o);
  }
  return 0;
}
