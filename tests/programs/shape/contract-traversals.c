// Loops that read or write the data of a list, with no invariant written.

struct node { int key; struct node *next; };

/*@ requires \list(head, next);
    ensures \result == \null ==> \forall struct node *v; \reach(head, next*, v) ==> v->key != key;
    ensures \result != \null ==> \reach(head, next*, \result) && \result->key == key; */
struct node *find(struct node *head, int key) {
  struct node *p = head;
  while (p && p->key != key)
    p = p->next;
  return p;
}

/*@ requires \list(head, next);
    ensures \list(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key == key;
    ensures \forall struct node *v; !\reach(head, next*, v) ==> v->key == \old(v->key); */
void fill(struct node *head, int key) {
  for (struct node *p = head; p; p = p->next)
    p->key = key;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key == 0; */
void clear(struct node *head) {
  for (; head; head = head->next)
    head->key = 0;
}

/*@ requires \list(head, next);
    requires \forall struct node *v; \reach(head, next*, v) ==> v->key < 1000;
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key == \old(v->key) + 1; */
void increment(struct node *head) {
  for (struct node *p = head; p; p = p->next)
    p->key++;
}

/*@ requires \list(head, next) && head != \null;
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key <= \result;
    ensures \exists struct node *v; \reach(head, next*, v) && v->key == \result; */
int greatest(struct node *head) {
  int most = head->key;
  for (struct node *p = head->next; p; p = p->next)
    if (p->key > most)
      most = p->key;
  return most;
}

/*@ requires \list(head, next) && head != \null;
    ensures \reach(head, next*, \result) && \result->next == \null;
    ensures \forall struct node *v; \reach(head, next*, v) ==> \reach(v, next*, \result); */
struct node *last(struct node *head) {
  while (head->next)
    head = head->next;
  return head;
}

/*@ requires \list(head, next);
    ensures \result != 0 <==> \reach(head, next*, cell); */
int contains(struct node *head, struct node *cell) {
  for (struct node *p = head; p; p = p->next)
    if (p == cell)
      return 1;
  return 0;
}

/*@ requires \list(head, next);
    ensures \forall struct node *v; \reach(head, next*, v) ==> v->key >= 0; */
void clamp(struct node *head) {
  for (struct node *p = head; p; p = p->next)
    if (p->key < 0)
      p->key = 0;
}

/*@ requires \list(head, next) && head != \null;
    ensures \result == \null || \reach(head, next*, \result); */
struct node *middle(struct node *head) {
  struct node *slow = head, *fast = head;
  while (fast && fast->next) {
    slow = slow->next;
    fast = fast->next->next;
  }
  return slow;
}
