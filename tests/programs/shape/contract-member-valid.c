// Only a member is valid, so its struct may start before the block, and is no cell.
struct node { struct node *next, *prev; int data; };

/*@ requires \list(list, next) && \valid(&other->data);
    assigns \nothing;
    ensures \reach(other, next*, other); */ // violated: postcondition
void look(struct node *list, struct node *other) {}
