// Each cell points back to the link that points to it, and a union holds a tagged payload.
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

struct node {
  int is_text;
  union { char *text; long number; } as;
  struct node *next, **back;
};

int main(void) {
  struct node *first = NULL;
  while (__VERIFIER_nondet_int()) {
    struct node *n = make(sizeof *n);
    n->is_text = __VERIFIER_nondet_int();
    if (n->is_text)
      n->as.text = make(16);
    else
      n->as.number = __VERIFIER_nondet_int();
    n->next = first;
    n->back = &first;
    if (first)
      first->back = &n->next;
    first = n;
  }
  while (first) {
    struct node *n = first;
    while (n->next && __VERIFIER_nondet_int())
      n = n->next;
    *n->back = n->next;
    if (n->next)
      n->next->back = n->back;
    if (n->is_text)
      free(n->as.text);
    free(n);
  }
  return 0;
}
