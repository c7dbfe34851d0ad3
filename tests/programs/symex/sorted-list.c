// Each path has a concrete heap, however its cells are linked.
// args: --engine symex
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { int key; struct node *next; };

int main(void) {
  struct node *head = 0;
  for (int i = 0; i < 4; i++) {
    struct node *cell = malloc(sizeof *cell), **link = &head;
    if (!cell)
      break;
    cell->key = __VERIFIER_nondet_int();
    while (*link && (*link)->key < cell->key)
      link = &(*link)->next;
    cell->next = *link;
    *link = cell;
  }
  while (head) {
    struct node *rest = head->next;
    assert(!rest || head->key <= rest->key);
    free(head);
    head = rest;
  }
}
