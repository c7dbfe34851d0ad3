// The low bit of each link says whether its cell owns a buffer, and a bit-field says so again.
// args: --engine shape
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { uintptr_t link; unsigned colour : 3, owns : 1; char *buffer; };

int main(void) {
  struct node *list = NULL;
  while (__VERIFIER_nondet_int()) {
    struct node *cell = calloc(1, sizeof *cell);
    if (!cell)
      break;
    cell->link = (uintptr_t)list;
    if (__VERIFIER_nondet_int() && (cell->buffer = malloc(64))) {
      cell->link |= 1;
      cell->owns = 1;
    }
    list = cell;
  }
  while (list) {
    struct node *cell = list;
    assert((cell->link & 1) == cell->owns);
    if (cell->link & 1)
      free(cell->buffer);
    list = (struct node *)(cell->link & ~(uintptr_t)1);
    free(cell);
  }
  return 0;
}
