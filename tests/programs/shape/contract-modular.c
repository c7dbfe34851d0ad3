// Callers are proved from contracts that allow any order of the cells.
// args: --modular

struct node { struct node *next; };

/*@ requires \list(list, next);
    ensures \list(\result, next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(list, next*, v));
    ensures \forall struct node *u, *v; \old(\reach(list, next*, u) && u->next == v) ==> v->next == u;
    ensures list != \null ==> list->next == \null;
    ensures \forall struct node *v; !\old(\reach(list, next*, v)) ==> v->next == \old(v->next); */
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

/*@ requires \list(top, next) && \valid(cell) && !\reach(top, next*, cell);
    assigns cell->next;
    ensures \result == cell && cell->next == top; */
struct node *push(struct node *top, struct node *cell) {
  cell->next = top;
  return cell;
}

/*@ requires \list(list, next) && \valid(cell) && !\reach(list, next*, cell);
    ensures \list(\result, next) && \reach(\result, next*, cell);
    ensures \forall struct node *v; \old(\reach(list, next*, v)) ==> \reach(\result, next*, v); */
struct node *add_last(struct node *list, struct node *cell) {
  return reverse(push(reverse(list), cell));
}

/*@ requires \list(a, next) && \list(b, next) && \disjoint(a, b, next);
    ensures \list(\result, next) && \list(b, next) && \disjoint(\result, b, next); */
struct node *reverse_one(struct node *a, struct node *b) {
  return reverse(a);
}

/*@ requires \list(list, next);
    ensures \forall struct node *v; v->next != \null ==> \old(\reach(list, next*, v)) || v->next == \old(v->next);
    ensures \forall struct node *v; \reach(\result, next*, v) <==> \old(\reach(list, next*, v)); */
struct node *there_and_back(struct node *list) {
  return reverse(reverse(list));
}

/*@ requires \list(from, next) && \list(to, next) && \disjoint(from, to, next);
    ensures \list(\result, next); */
struct node *pour(struct node *from, struct node *to) {
  while (from) {
    struct node *rest = from->next;
    to = push(to, from);
    from = rest;
  }
  return to;
}

/*@ requires \list(list, next) && (cell == \null || \valid(cell));
    assigns \nothing;
    ensures \result != 0 <==> \reach(list, next*, cell); */
int contains(struct node *list, struct node *cell) {
  return list && (list == cell || contains(list->next, cell));
}
