// Cells are taken out of a list, by several idioms.
#include <stdlib.h>

struct node { int key; struct node *next; };

/*@ requires \list(head, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> v != victim && \old(\reach(head, next*, v)); */
struct node *unlink_cell(struct node *head, struct node *victim) {
  struct node *before = 0, *p = head;
  while (p && p != victim) {
    before = p;
    p = p->next;
  }
  if (!p)
    return head;
  if (!before)
    return p->next;
  before->next = p->next;
  return head;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; !\old(\reach(head, next*, v)); */
void destroy(struct node *head) {
  while (head) {
    struct node *rest = head->next;
    free(head);
    head = rest;
  }
}

/*@ requires \list(head, next) && head != \null && head->next != \null;
    ensures \list(head, next) && !\reach(head, next*, \result) && \old(\reach(head, next*, \result)); */
struct node *take_last(struct node *head) {
  struct node *p = head;
  while (p->next->next)
    p = p->next;
  struct node *last = p->next;
  p->next = 0;
  return last;
}
