// Exactly one cell of a list holds the token, wherever it is moved.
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

struct node { struct node *next; int token; };

int main(void) {
  struct node *head = make(sizeof *head), *x = head;
  *head = (struct node){NULL, 0};
  while (__VERIFIER_nondet_int()) {
    x = x->next = make(sizeof *x);
    *x = (struct node){NULL, 0};
  }
  for (x = head; x->next && __VERIFIER_nondet_int();)
    x = x->next;
  x->token = 1;
  for (; x->next && __VERIFIER_nondet_int(); x = x->next) {
    x->token = 0;
    x->next->token = 1;
  }
  int seen = 0;
  while (head) {
    x = head;
    assert(!(seen && x->token));
    seen |= x->token;
    head = x->next;
    free(x);
  }
  assert(seen);
  return 0;
}
