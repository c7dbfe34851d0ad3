// Inverse links are kept, made and followed.

struct node { struct node *next, *prev; };

/*@ requires \dll(head, next, prev) && \valid(cell) && !\reach(head, next*, cell);
    ensures \dll(\result, next, prev) && \result == cell; */
struct node *push(struct node *head, struct node *cell) {
  cell->prev = 0;
  cell->next = head;
  if (head)
    head->prev = cell;
  return cell;
}

/*@ requires \dll(head, next, prev) && \reach(head, next*, at);
    requires \valid(cell) && !\reach(head, next*, cell);
    ensures \dll(head, next, prev) && \reach(head, next*, cell); */
void insert_after(struct node *head, struct node *at, struct node *cell) {
  cell->next = at->next;
  cell->prev = at;
  if (at->next)
    at->next->prev = cell;
  at->next = cell;
}

/*@ requires \list(head, next);
    ensures \dll(head, next, prev); */
void add_back_links(struct node *head) {
  struct node *before = 0;
  for (struct node *p = head; p; p = p->next) {
    p->prev = before;
    before = p;
  }
}

/*@ requires \dll(head, next, prev);
    ensures \dll(\result, next, prev);
    ensures \forall struct node *v; \old(\reach(head, next*, v)) ==> v->next == \old(v->prev); */
struct node *reverse(struct node *head) {
  struct node *last = 0;
  while (head) {
    struct node *rest = head->next;
    head->next = head->prev;
    head->prev = rest;
    last = head;
    head = rest;
  }
  return last;
}

/*@ requires \dll(head, next, prev) && \reach(head, next*, cell);
    ensures \result == head && \reach(cell, prev*, head); */
struct node *rewind_to_head(struct node *head, struct node *cell) {
  while (cell->prev)
    cell = cell->prev;
  return cell;
}

/*@ requires \dll(a, next, prev) && \dll(b, next, prev) && \disjoint(a, b, next) && a != \null;
    ensures \dll(a, next, prev) && (b == \null || \reach(a, next*, b)); */
void concatenate(struct node *a, struct node *b) {
  struct node *p = a;
  while (p->next)
    p = p->next;
  p->next = b;
  if (b)
    b->prev = p;
}

/*@ predicate ring(struct node *x) =
      \cyclic(x, next) && \forall struct node *v; \reach(x, next*, v) ==> v->next->prev == v; */

/*@ requires ring(head) && \reach(head, next*, victim) && victim != head;
    ensures ring(head) && !\reach(head, next*, victim); */
void leave_ring(struct node *head, struct node *victim) {
  victim->prev->next = victim->next;
  victim->next->prev = victim->prev;
}

/*@ requires ring(head) && \valid(cell) && !\reach(head, next*, cell);
    ensures ring(head) && head->prev == cell; */
void add_tail(struct node *head, struct node *cell) {
  cell->prev = head->prev;
  cell->next = head;
  head->prev->next = cell;
  head->prev = cell;
}
