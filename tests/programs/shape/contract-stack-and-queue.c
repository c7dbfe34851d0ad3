// Operations at the ends of a list, with no loop.
#include <stdlib.h>

struct node { int value; struct node *next; };

/*@ requires \list(top, next) && \valid(cell) && !\reach(top, next*, cell);
    ensures \result == cell && \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> v == cell || \old(\reach(top, next*, v));
    ensures \forall struct node *v; v != cell ==> v->next == \old(v->next); */
struct node *push(struct node *top, struct node *cell) {
  cell->next = top;
  return cell;
}

/*@ requires \list(top, next) && top != \null;
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(top, next*, v)); */
struct node *pop(struct node *top) {
  struct node *rest = top->next;
  free(top);
  return rest;
}

/*@ requires \list(top, next);
    requires \forall struct node *v; \reach(top, next*, v) ==> v->value > 0;
    requires value > 0;
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) ==> v->value > 0; */
struct node *push_new(struct node *top, int value) {
  struct node *cell = malloc(sizeof *cell);
  if (!cell)
    return top;
  cell->value = value;
  cell->next = top;
  return cell;
}

/*@ requires \list(first, next) && \reach(first, next*, last) && last->next == \null;
    requires \valid(cell) && !\reach(first, next*, cell);
    ensures \list(first, next) && \reach(first, next*, cell) && cell->next == \null; */
void enqueue(struct node *first, struct node *last, struct node *cell) {
  cell->next = 0;
  last->next = cell;
}

/*@ requires \list(head, next) && head != \null && head->next != \null;
    ensures \list(\result, next) && \result->next == head;
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(head, next*, v)); */
struct node *swap_first_two(struct node *head) {
  struct node *second = head->next;
  head->next = second->next;
  second->next = head;
  return second;
}

/*@ requires \list(head, next) && \reach(head, next*, at);
    ensures \list(head, next) && \list(\result, next) && \disjoint(head, \result, next);
    ensures \forall struct node *v;
      \old(\reach(head, next*, v)) <==> \reach(head, next*, v) || \reach(\result, next*, v); */
struct node *split_after(struct node *head, struct node *at) {
  struct node *rest = at->next;
  at->next = 0;
  return rest;
}

/*@ requires \list(*head, next) && \valid(head) && \valid(cell) && !\reach(*head, next*, cell);
    requires \separated(head, cell);
    ensures \reach(*head, next*, cell); */
void push_through(struct node **head, struct node *cell) {
  cell->next = *head;
  *head = cell;
}
