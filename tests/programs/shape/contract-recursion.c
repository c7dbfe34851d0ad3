// Recursive helpers with no contract of their own.
#include <stdlib.h>

struct node { int mark; struct node *next; };

static struct node *joined(struct node *a, struct node *b) {
  if (!a)
    return b;
  a->next = joined(a->next, b);
  return a;
}

static struct node *without(struct node *list, struct node *victim) {
  if (!list)
    return 0;
  if (list == victim)
    return list->next;
  list->next = without(list->next, victim);
  return list;
}

static void mark_from(struct node *list) {
  if (list) {
    list->mark = 1;
    mark_from(list->next);
  }
}

static struct node *onto(struct node *list, struct node *done) {
  if (!list)
    return done;
  struct node *rest = list->next;
  list->next = done;
  return onto(rest, list);
}

/*@ requires \list(a, next) && \list(b, next) && \disjoint(a, b, next);
    ensures \list(\result, next);
    ensures \forall struct node *v;
      \reach(\result, next*, v) <==> \old(\reach(a, next*, v) || \reach(b, next*, v));
    ensures \forall struct node *v; \old(v->next != \null) ==> v->next == \old(v->next) || \old(\reach(a, next*, v)); */
struct node *append(struct node *a, struct node *b) {
  return joined(a, b);
}

/*@ requires \list(list, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> v != victim && \old(\reach(list, next*, v)); */
struct node *remove_cell(struct node *list, struct node *victim) {
  return without(list, victim);
}

/*@ requires \list(list, next);
    ensures \forall struct node *v; \reach(list, next*, v) ==> v->mark == 1;
    ensures \forall struct node *v; v->next == \old(v->next); */
void mark_all(struct node *list) {
  mark_from(list);
}

/*@ requires \list(list, next);
    requires \forall struct node *v; \reach(list, next*, v) ==> v->mark > 0;
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) ==> v->mark > 0 && v->mark == \old(v->mark);
    ensures \forall struct node *u, *v; \old(\reach(list, next*, u) && u->next == v) ==> v->next == u; */
struct node *reverse(struct node *list) {
  return onto(list, 0);
}

/*@ requires \list(list, next);
    ensures \forall struct node *v; v->next == \old(v->next); // violated: postcondition
*/
struct node *reverse_once(struct node *list) {
  return onto(list, 0);
}
