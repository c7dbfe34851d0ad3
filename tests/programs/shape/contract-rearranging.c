// Lists are copied, divided and woven together.
#include <stdlib.h>

struct node { struct node *next; int key; };
struct node *small, *large;

/*@ requires \list(list, next);
    ensures \list(small, next) && \list(large, next) && \disjoint(small, large, next);
    ensures \forall struct node *v; \reach(small, next*, v) ==> v->key < 0;
    ensures \forall struct node *v; \reach(large, next*, v) ==> v->key >= 0; */
void partition(struct node *list) {
  small = large = 0;
  while (list) {
    struct node *cell = list;
    list = list->next;
    if (cell->key < 0) {
      cell->next = small;
      small = cell;
    } else {
      cell->next = large;
      large = cell;
    }
  }
}

/*@ requires \list(list, next);
    ensures \list(\result, next) && \list(list, next) && \disjoint(\result, list, next); */
struct node *reversed_copy(struct node *list) {
  struct node *copy = 0;
  for (struct node *p = list; p; p = p->next) {
    struct node *cell = malloc(sizeof *cell);
    if (!cell)
      abort();
    cell->key = p->key;
    cell->next = copy;
    copy = cell;
  }
  return copy;
}

/*@ requires \list(a, next) && \list(b, next) && \disjoint(a, b, next);
    ensures \list(\result, next); */
struct node *weave(struct node *a, struct node *b) {
  struct node start, *tail = &start;
  while (a) {
    tail = tail->next = a;
    a = b;
    b = tail->next;
  }
  tail->next = b;
  return start.next;
}

/*@ requires \list(head, next) && head != \null;
    ensures \list(\result, next) && head->next == \null;
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(head, next*, v)); */
struct node *rotate(struct node *head) {
  struct node *second = head->next, *p = head;
  if (!second)
    return head;
  while (p->next)
    p = p->next;
  p->next = head;
  head->next = 0;
  return second;
}

/*@ requires \list(list, next);
    ensures \forall struct node *u, *v;
      \old(\reach(list, next*, u) && \reach(u, next*, v)) ==> \reach(v, next*, u); */
struct node *reverse(struct node *list) {
  struct node *done = 0;
  while (list) {
    struct node *rest = list->next;
    list->next = done;
    done = list;
    list = rest;
  }
  return done;
}
