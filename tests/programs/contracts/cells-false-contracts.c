// No engine may take a heap predicate to be kept by a write, or a quantifier to have no cells.
#include <stdlib.h>

struct node { int value; struct node *next; };
struct node *spare;

/*@ requires \list(a, next) && a != \null;
    ensures \list(a, next); // violated: postcondition
*/
void close_up(struct node *a) { a->next = a; }

/*@ requires \list(a, next) && a != \null;
    ensures \list(a, next); // violated: postcondition
*/
void release(struct node *a) { free(a); }

/*@ requires \valid(a);
    ensures \forall struct node *v; v->value == \old(v->value); // violated: postcondition
*/
void clear(struct node *a) { a->value = 0; }

/*@ ensures \forall struct node *v; v->value == 0; // violated: postcondition
*/
void unreached_cells_count(void) {}

/*@ requires \list(a, next) && \valid(spare);
    ensures \list(a, next); // violated: postcondition
*/
void global_may_be_inside(struct node *a) { spare->next = spare; }

/*@ requires \valid(head) && \list(*head, next) && \valid(cell);
    ensures \list(*head, next); // violated: postcondition
*/
void push(struct node **head, struct node *cell) {
  cell->next = *head;
  *head = cell;
}

/*@ requires \valid(a);
    ensures a->next == \null || \reach(a, next, a->next); // violated: postcondition
*/
void link_may_dangle(struct node *a) {}

/*@ requires \list(a, next) && \valid_read(b);
    ensures !\reach(a, next*, b); // violated: postcondition
*/
void readable_may_be_a_cell(struct node *a, struct node *b) {}
