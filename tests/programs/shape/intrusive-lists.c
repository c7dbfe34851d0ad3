// Lists as Linux has them: links inside the cells, a list in each, and cells that move.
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

struct link { struct link *next, *prev; };
struct master { int id; struct link slaves, link; };
struct slave { void *data; struct link link; struct master *master; };
#define OWNER(pointer, type) ((type *)((char *)(pointer) - offsetof(type, link)))

static void add(struct link *new, struct link *head) {
  new->next = head;
  new->prev = head->prev;
  head->prev->next = new;
  head->prev = new;
}

static void cut(struct link *link) {
  link->prev->next = link->next;
  link->next->prev = link->prev;
  link->next = (void *)0x100100;
  link->prev = (void *)0x200200;
}

struct link masters = {&masters, &masters};

int main(void) {
  while (__VERIFIER_nondet_int()) {
    struct master *m = make(sizeof *m);
    m->slaves.next = m->slaves.prev = &m->slaves;
    add(&m->link, &masters);
  }
  while (__VERIFIER_nondet_int())
    for (struct link *at = masters.next; at != &masters; at = at->next)
      if (__VERIFIER_nondet_int()) {
        struct slave *s = make(sizeof *s);
        s->data = __VERIFIER_nondet_int() ? make(8) : NULL;
        s->master = OWNER(at, struct master);
        add(&s->link, &s->master->slaves);
      }
  while (masters.prev != &masters) {
    struct master *m = OWNER(masters.prev, struct master);
    while (m->slaves.next != &m->slaves) {
      struct slave *s = OWNER(m->slaves.next, struct slave);
      assert(s->master == m);
      cut(&s->link);
      free(s->data);
      free(s);
    }
    cut(&m->link);
    free(m);
  }
  return 0;
}
