// Its summary says which cell a call touches.
struct node { struct node *next; };

static struct node *append(struct node *head, struct node *tail) {
    if (!head)
        return tail;
    head->next = append(head->next, tail);
    return head;
}

/*@ requires \list(a, next) && \list(b, next);
    requires \disjoint(a, b, next);
    ensures \list(\result, next); */
struct node *join(struct node *a, struct node *b) {
    return append(a, b);
}
