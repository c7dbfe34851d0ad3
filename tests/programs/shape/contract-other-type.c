// A pointer of a type that no member has may still point into a cell, and then the body is judged.
#include <stdlib.h>

struct node { struct node *next; int data; };

/*@ requires \list(list, next) && list != \null && \valid(bits);
    assigns *bits;
    ensures \forall struct node *v; v->data == \old(v->data); */ // violated: postcondition
void set(struct node *list, unsigned *bits) { *bits = 1; }

int main(void) {
  struct node *cell = calloc(1, sizeof *cell);
  if (!cell)
    return 0;
  set(cell, (unsigned *)&cell->data);
  free(cell);
}
