// A block that a global still reaches is not lost, and one that is cut off is.
// args: --engine symex
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);

struct node { struct node *next; } *kept;

int main(void) {
  kept = calloc(1, sizeof *kept);
  if (!kept)
    return 0;
  kept->next = calloc(1, sizeof *kept); // violated: leak
  if (__VERIFIER_nondet_int() == 987654)
    kept->next = kept;
}
