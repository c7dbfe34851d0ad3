// Each contract is false, some only of heaps of several cells.

struct node { struct node *next, *prev; int key; };

/*@ requires \list(head, next) && \valid(cell);
    ensures \list(\result, next); // violated: postcondition
*/
struct node *push_any(struct node *head, struct node *cell) {
  cell->next = head;
  return cell;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key == 7; // violated: postcondition
*/
void fill_four(struct node *head) {
  for (int i = 0; head && i < 4; i++) {
    head->key = 7;
    head = head->next;
  }
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; v->prev == \null; // violated: postcondition
*/
void clear_everywhere(struct node *head) {
  for (; head; head = head->next)
    head->prev = 0;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; \reach(\result, next*, v) ==> v->key != 12345; // violated: postcondition
*/
struct node *skips_neighbours(struct node *head) {
  while (head && head->key == 12345)
    head = head->next;
  for (struct node *p = head; p && p->next; p = p->next)
    if (p->next->key == 12345 && p->next->next)
      p->next = p->next->next;
    else if (p->next->key == 12345) {
      p->next = 0;
      break;
    }
  return head;
}

/*@ requires \cyclic(a, next) && \cyclic(b, next);
    ensures \reach(a, next*, b); // violated: postcondition
*/
void join_any(struct node *a, struct node *b) {
  struct node *after = a->next;
  a->next = b->next;
  b->next = after;
}

/*@ requires \dll(head, next, prev) && head != \null && head->next != \null;
    ensures \dll(\result, next, prev); // violated: postcondition
*/
struct node *swap_first_two(struct node *head) {
  struct node *second = head->next;
  head->next = second->next;
  second->next = head;
  second->prev = 0;
  head->prev = second;
  return second;
}

/*@ requires \valid(head) && \valid(head->next) && \valid(head->next->next);
    requires \forall struct node *v; v->next != \null;
    ensures \unshared(head, next); // violated: postcondition
*/
void lasso(struct node *head) {}
