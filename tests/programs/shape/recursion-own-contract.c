// Each call of a recursive function looks back at its own entry.
// args: --engine shape

struct node { struct node *next; };

/*@ requires \list(list, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(list, next*, v)); */
struct node *reverse(struct node *list) {
  if (!list || !list->next)
    return list;
  struct node *second = list->next;
  list->next = 0;
  struct node *reversed = reverse(second);
  second->next = list;
  return reversed;
}
