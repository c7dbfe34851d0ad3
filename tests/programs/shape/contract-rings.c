// Rings keep their cells when one comes or goes, and when they are joined or turned round.

struct node { struct node *next; int mark; };

/*@ requires \cyclic(ring, next) && ring->next != ring;
    ensures \cyclic(ring, next) && !\reach(ring, next*, \result) && \result->next == \null; */
struct node *remove_next(struct node *ring) {
  struct node *gone = ring->next;
  ring->next = gone->next;
  gone->next = 0;
  return gone;
}

/*@ requires \cyclic(a, next) && \cyclic(b, next) && \disjoint(a, b, next);
    ensures \cyclic(a, next) && \reach(a, next*, b) && \unshared(a, next);
    ensures \forall struct node *v; \reach(a, next*, v) <==> \old(\reach(a, next*, v) || \reach(b, next*, v)); */
void join(struct node *a, struct node *b) {
  struct node *after = a->next;
  a->next = b->next;
  b->next = after;
}

/*@ requires \cyclic(a, next) && \reach(a, next*, b) && a != b;
    ensures \cyclic(a, next) && \cyclic(b, next) && \disjoint(a, b, next); */
void part(struct node *a, struct node *b) {
  struct node *after = a->next;
  a->next = b->next;
  b->next = after;
}

/*@ requires \list(head, next) && head != \null;
    ensures \cyclic(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) <==> \old(\reach(head, next*, v)); */
void close_up(struct node *head) {
  struct node *p = head;
  while (p->next)
    p = p->next;
  p->next = head;
}

/*@ requires \cyclic(ring, next);
    ensures \list(ring, next);
    ensures \forall struct node *v; \reach(ring, next*, v) <==> \old(\reach(ring, next*, v)); */
void open_up(struct node *ring) {
  struct node *p = ring;
  while (p->next != ring)
    p = p->next;
  p->next = 0;
}

/*@ requires \cyclic(ring, next);
    ensures \forall struct node *v; \reach(ring, next*, v) ==> v->mark == mark; */
void mark_all(struct node *ring, int mark) {
  struct node *p = ring;
  do {
    p->mark = mark;
    p = p->next;
  } while (p != ring);
}

/*@ requires \cyclic(ring, next);
    ensures \cyclic(ring, next);
    ensures \forall struct node *u, *v; \old(\reach(ring, next*, u) && u->next == v) ==> v->next == u; */
void turn_round(struct node *ring) {
  struct node *before = ring, *p = ring->next;
  while (p != ring) {
    struct node *after = p->next;
    p->next = before;
    before = p;
    p = after;
  }
  ring->next = before;
}
