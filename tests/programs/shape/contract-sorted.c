// Sortedness, said of neighbours and of all pairs.

struct node { int key; struct node *next; };

/*@ predicate ascends(struct node *x) =
      \forall struct node *v; \reach(x, next*, v) && v->next != \null ==> v->key <= v->next->key;
    predicate sorted(struct node *x) =
      \forall struct node *u, *v; \reach(x, next*, u) && \reach(u, next*, v) ==> u->key <= v->key; */

/*@ requires \list(head, next) && ascends(head) && \valid(cell) && !\reach(head, next*, cell);
    ensures \list(\result, next) && ascends(\result) && \reach(\result, next*, cell); */
struct node *insert(struct node *head, struct node *cell) {
  if (!head || cell->key <= head->key) {
    cell->next = head;
    return cell;
  }
  struct node *p = head;
  while (p->next && p->next->key < cell->key)
    p = p->next;
  cell->next = p->next;
  p->next = cell;
  return head;
}

/*@ requires \list(head, next) && sorted(head) && \valid(cell) && !\reach(head, next*, cell);
    ensures \list(\result, next) && sorted(\result); */
struct node *insert_behind(struct node *head, struct node *cell) {
  struct node *before = 0, *p = head;
  while (p && p->key < cell->key) {
    before = p;
    p = p->next;
  }
  cell->next = p;
  if (!before)
    return cell;
  before->next = cell;
  return head;
}

/*@ requires \list(head, next) && ascends(head) && head != \null;
    ensures \forall struct node *v; \reach(head, next*, v) ==> \result <= v->key; */
int least(struct node *head) {
  return head->key;
}

/*@ requires \list(head, next);
    ensures \result != 0 ==> sorted(head); */
int is_sorted(struct node *head) {
  for (struct node *p = head; p && p->next; p = p->next)
    if (p->key > p->next->key)
      return 0;
  return 1;
}
