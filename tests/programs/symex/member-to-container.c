// A pointer keeps its block through integers, tags and bytes.
// args: --engine symex
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct link { struct link *next; };
struct item { int value; struct link link; };

int main(void) {
  struct item *item = malloc(sizeof *item);
  if (!item)
    return 0;
  int value = item->value = __VERIFIER_nondet_int();
  uintptr_t tagged = (uintptr_t)&item->link | 1;
  struct item *found = (struct item *)((tagged & ~(uintptr_t)1) - offsetof(struct item, link)), *copy;
  for (size_t i = 0; i < sizeof copy; i++)
    ((unsigned char *)&copy)[i] = ((unsigned char *)&found)[i];
  assert(copy == item && copy->value == value);
  free(copy);
}
