// Every link of the result is an old link turned round.
struct node { struct node *next; };

/*@ requires \list(list, next);
    ensures \list(\result, next);
    ensures \forall struct node *u, *v;
        \old(\reach(list, next*, u) && u->next == v)
        ==> v->next == u; */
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
