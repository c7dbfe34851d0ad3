// Inserts after the head of a doubly linked list.
struct node { struct node *next, *prev; };

/*@ requires \dll(head, next, prev) && head != \null;
    requires \valid(cell) && !\reach(head, next*, cell);
    ensures \dll(head, next, prev); */
void insert(struct node *head, struct node *cell) {
    struct node *second = head->next;
    cell->next = second;
    cell->prev = head;
    head->next = cell;
    if (second)
        second->prev = cell;
}
