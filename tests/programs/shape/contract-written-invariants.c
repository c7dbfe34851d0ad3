// Written invariants about cells are established, preserved and sufficient.
// args: --as-written

struct node { struct node *next; int key; };

/*@ requires \list(list, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(list, next*, v)); */
struct node *reverse(struct node *list) {
  struct node *done = 0;
  /*@ loop invariant \list(list, next) && \list(done, next) && \disjoint(list, done, next);
      loop invariant \forall struct node *v;
        \at(\reach(list, next*, v), Pre) <==> \reach(list, next*, v) || \reach(done, next*, v); */
  while (list) {
    struct node *rest = list->next;
    list->next = done;
    done = list;
    list = rest;
  }
  //@ assert \list(done, next);
  return done;
}

/*@ requires \list(head, next);
    ensures \result == \null ==> \forall struct node *v; \reach(head, next*, v) ==> v->key != key; */
struct node *find(struct node *head, int key) {
  struct node *p = head;
  /*@ loop invariant p == \null || \reach(head, next*, p);
      loop invariant \forall struct node *v; \reach(head, next*, v) && !\reach(p, next*, v) ==> v->key != key; */
  while (p && p->key != key)
    p = p->next;
  return p;
}
