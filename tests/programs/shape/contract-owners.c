// Each cell points at the head of its list, as in a structure of disjoint sets.

struct node { struct node *next, *owner; };

/*@ predicate owned(struct node *x) =
      \list(x, next) && \forall struct node *v; \reach(x, next*, v) ==> v->owner == x; */

/*@ requires owned(head) && head != \null && \valid(cell) && !\reach(head, next*, cell);
    ensures owned(head) && \reach(head, next*, cell); */
void add(struct node *head, struct node *cell) {
  cell->next = head->next;
  cell->owner = head;
  head->next = cell;
}

/*@ requires owned(a) && owned(b) && a != \null && b != \null && a != b;
    ensures owned(a) && \reach(a, next*, b); */
void unite(struct node *a, struct node *b) {
  struct node *p = b;
  for (;;) {
    p->owner = a;
    if (!p->next)
      break;
    p = p->next;
  }
  p->next = a->next;
  a->next = b;
}

/*@ requires owned(head) && \reach(head, next*, cell);
    ensures \result == head; */
struct node *representative(struct node *head, struct node *cell) {
  return cell->owner;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->owner == v;
    ensures \forall struct node *v; !\reach(head, next*, v) ==> v->owner == \old(v->owner); */
void isolate(struct node *head) {
  for (; head; head = head->next)
    head->owner = head;
}
