struct node { struct node *next; };

/*@
  requires \list(head, next);
  requires \valid(cell);
  requires \true; // TODO
  ensures \list(\result, next);
*/
struct node *push(struct node *head,
                  struct node *cell) {
    cell->next = head;
    return cell;
}

/*@ requires \list(a, next) && a != \null;
    requires \list(b, next);
    requires \disjoint(a, b, next); */
void move(struct node *a, struct node *b) {
    push(b, a);
}
