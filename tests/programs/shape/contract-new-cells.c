// A function with no body may return a cell that did not exist before.
// args: --engine shape
#include <assert.h>

struct node { struct node *next; };

/*@ requires \list(top, next);
    assigns \nothing;
    ensures \result != \null && \list(\result, next) && \result->next == top; */
struct node *push(struct node *top);

/*@ requires top == \null && \forall struct node *v; v == top; */
void from_nothing(struct node *top) {
  push(top);
  assert(0); // unknown
}
