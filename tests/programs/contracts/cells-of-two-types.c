// The pointers of one heap predicate point to one struct.
struct one { struct one *next; };
struct other { struct other *next; };

/*@ requires \disjoint(a, b, next); // error: a pointer to a `struct one` is needed
*/
void f(struct one *a, struct other *b) {}
