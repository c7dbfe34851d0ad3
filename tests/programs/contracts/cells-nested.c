// Cells of two types point to each other, and a definition may speak of them.
struct item { struct item *next; };
struct bucket { struct bucket *next; struct item *items; };

/*@ predicate Table(struct bucket *t) = \list(t, next) &&
      \forall struct bucket *b; \reach(t, next*, b) ==> \list(b->items, next); */

/*@ requires Table(t) && t != \null;
    ensures Table(t); // violated: postcondition
*/
void close_first(struct bucket *t) {
  if (t->items)
    t->items->next = t->items;
}
