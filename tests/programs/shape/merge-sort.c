// Merge sort on a list of lists, through pointers to links.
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

struct node { struct node *next; int value; };
struct run { struct node *cells; struct run *next; };

static void move_one(struct node ***to, struct node **from) {
  struct node *node = *from;
  *from = node->next;
  node->next = NULL;
  **to = node;
  *to = &node->next;
}

static void merge(struct node **to, struct node *a, struct node *b) {
  while (a || b) {
    if (!b || (a && a->value < b->value))
      move_one(&to, &a);
    else
      move_one(&to, &b);
  }
}

static struct run *halve(struct run *runs) {
  struct run *done = NULL;
  while (runs) {
    struct run *next = runs->next;
    if (!next) {
      runs->next = done;
      return runs;
    }
    merge(&runs->cells, runs->cells, next->cells);
    runs->next = done;
    done = runs;
    runs = next->next;
    free(next);
  }
  return done;
}

int main(void) {
  struct run *runs = NULL;
  while (__VERIFIER_nondet_int()) {
    struct run *run = make(sizeof *run);
    run->cells = make(sizeof *run->cells);
    run->cells->next = NULL;
    run->cells->value = __VERIFIER_nondet_int();
    run->next = runs;
    runs = run;
  }
  if (!runs)
    return 0;
  for (struct run *run = runs; run; run = run->next)
    assert(run->cells && !run->cells->next);
  while (runs->next)
    runs = halve(runs);
  assert(runs->cells);
  struct node *node = runs->cells;
  free(runs);
  while (node) {
    struct node *rest = node->next;
    free(node);
    node = rest;
  }
  return 0;
}
