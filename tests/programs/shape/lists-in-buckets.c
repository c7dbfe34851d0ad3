// A small hash table of lists.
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

struct node { unsigned key; struct node *next; };
struct node *table[4];

int main(void) {
  while (__VERIFIER_nondet_int()) {
    struct node *n = make(sizeof *n);
    n->key = __VERIFIER_nondet_int();
    n->next = table[n->key % 4];
    table[n->key % 4] = n;
  }
  for (int i = 0; i < 4; i++)
    while (table[i]) {
      struct node *n = table[i];
      table[i] = n->next;
      free(n);
    }
  return 0;
}
