// A stack gives back as many cells as were pushed, with no test for null.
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

struct node { struct node *next; };

int main(void) {
  int count = __VERIFIER_nondet_int();
  struct node *stack = NULL;
  for (int i = 0; i < count; i++) {
    struct node *top = make(sizeof *top);
    top->next = stack;
    stack = top;
  }
  for (int i = 0; i < count; i++) {
    struct node *top = stack;
    stack = top->next;
    free(top);
  }
  assert(!stack);
  return 0;
}
