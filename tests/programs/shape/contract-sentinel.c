// No entry has a list that ends in a global, so nothing is proved of a function that names one.

struct node { struct node *next; };
struct node nil;

/*@ requires \reach(first, next*, last) && last->next == &nil;
    ensures \result == 1; */ // unknown
int count(struct node *first, struct node *last) { // unknown // says: leads to `nil`
  return 0;
}
