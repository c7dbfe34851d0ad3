// A list is held by a struct of another type, or through a pointer to its head.
#include <stdlib.h>

struct node { struct node *next; int state; };
struct queue { struct node *first, *last; };

/*@ predicate is_queue(struct queue *q) =
      \list(q->first, next) && (q->first == \null ? q->last == \null
                                : \reach(q->first, next*, q->last) && q->last->next == \null); */

/*@ requires \valid(q) && is_queue(q) && \valid(cell) && !\reach(q->first, next*, cell);
    ensures is_queue(q) && q->last == cell; */
void enqueue(struct queue *q, struct node *cell) {
  cell->next = 0;
  if (q->last)
    q->last->next = cell;
  else
    q->first = cell;
  q->last = cell;
}

/*@ requires \valid(q) && is_queue(q) && q->first != \null;
    ensures is_queue(q) && !\reach(q->first, next*, \result); */
struct node *dequeue(struct queue *q) {
  struct node *cell = q->first;
  q->first = cell->next;
  if (!q->first)
    q->last = 0;
  return cell;
}

/*@ requires \valid(q) && is_queue(q);
    ensures is_queue(q);
    ensures \forall struct node *v; \reach(q->first, next*, v) ==> v->state == 2; */
void finish_all(struct queue *q) {
  for (struct node *p = q->first; p; p = p->next)
    p->state = 2;
}

/*@ requires \list(head, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) ==> v->state != 0; */
struct node *drop_idle(struct node *head) {
  struct node **link = &head;
  while (*link) {
    struct node *p = *link;
    if (p->state == 0) {
      *link = p->next;
      free(p);
    } else {
      link = &p->next;
    }
  }
  return head;
}

/*@ requires \list(head, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) ==> v->state == 0; */
struct node *blanks_for(struct node *head) {
  struct node *made = 0;
  for (; head; head = head->next) {
    struct node *cell = calloc(1, sizeof *cell);
    if (!cell)
      break;
    cell->next = made;
    made = cell;
  }
  return made;
}
