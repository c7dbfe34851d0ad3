// A call whose pointers are no cells of their own is judged by the callee's body.
#include <assert.h>
#include <stdlib.h>

struct node { struct node *next, *prev; };

/*@ requires \list(list, next) && list != \null; */
void compare(struct node *list, struct node *other) {
  assert(other != (struct node *)&list->prev); // violated: assertion
}

int main(void) {
  struct node *cell = calloc(1, sizeof *cell);
  if (cell)
    compare(cell, (struct node *)&cell->prev);
  free(cell);
}
