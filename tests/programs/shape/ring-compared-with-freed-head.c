// A ring is freed from its head, which the loop goes on comparing with. It has three
// cells at least, however many more.
// args: --engine shape
#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { struct node *next; };

int main(void) {
  struct node *head = calloc(1, sizeof *head);
  if (!head)
    return 0;
  head->next = head;
  for (int missing = 2; missing > 0 || __VERIFIER_nondet_int(); missing -= missing > 0) {
    struct node *cell = malloc(sizeof *cell);
    if (!cell)
      abort();
    cell->next = head->next;
    head->next = cell;
  }
  assert(head->next->next != head);
  struct node *at = head;
  do {
    struct node *rest = at->next;
    free(at);
    at = rest;
  } while (at != head);
  return 0;
}
