// A contract that is proved for cells says nothing of a call with a struct on the stack.
struct node { struct node *next; };

/*@ requires \valid(cell);
    ensures \list(cell, next); // violated: postcondition
*/
void detach(struct node *cell) { cell->next = 0; }

int main(void) {
  struct node local;
  detach(&local);
}
