// A contract about cells does not speak for a call with pointers that its entry leaves out.
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct node { struct node *next, *owner; int data; };
struct view { int *number; };

struct node sentinel;
int *counter;

/*@ requires \list(list, next); assigns \nothing; */
void stops_at(struct node *list, struct node *end) { // unknown
  assert(end != &sentinel); // violated: assertion
}

/*@ requires \list(list, next) && list != \null && \valid(counter);
    assigns *counter;
    ensures list->data == \old(list->data); */ // violated: postcondition
void through_global(struct node *list) { *counter = 1; }

/*@ requires \list(list, next) && list != \null && \valid(view.number);
    assigns *view.number;
    ensures list->data == \old(list->data); */ // violated: postcondition
void through_member(struct node *list, struct view view) { *view.number = 1; }

int main(void) {
  struct node *cell = calloc(1, sizeof *cell);
  if (!cell)
    return 0;
  counter = &cell->data;
  if (__VERIFIER_nondet_int())
    stops_at(cell, &sentinel);
  else if (__VERIFIER_nondet_int())
    through_global(cell);
  else
    through_member(cell, (struct view){&cell->data});
  free(cell);
}
