// A queue's size field is its length, and its tail is its last cell.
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

struct node { int value; struct node *next; };
struct queue { struct node *head, *tail; int size; };

int main(void) {
  struct queue q = {0};
  while (__VERIFIER_nondet_int()) {
    if (__VERIFIER_nondet_int() && q.size < 1000) {
      struct node *n = make(sizeof *n);
      *n = (struct node){q.size, NULL};
      *(q.tail ? &q.tail->next : &q.head) = n;
      q.tail = n;
      q.size++;
    } else if (q.size > 0) {
      struct node *n = q.head;
      assert(n->value < 1000);
      q.head = n->next;
      if (--q.size == 0)
        q.tail = NULL;
      free(n);
    }
  }
  for (; q.size; q.size--) {
    struct node *n = q.head;
    q.head = n->next;
    free(n);
  }
  return 0;
}
