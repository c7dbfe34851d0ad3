// Blocks that merged paths keep in a list are all held.
// args: --engine bmc --property valid-memsafety
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { struct node *next; } *head;

int main(void) {
  for (int i = 0; i < 6 && __VERIFIER_nondet_int(); i++) {
    struct node *cell = malloc(sizeof *cell);
    cell->next = head;
    head = cell;
  }
}
