// What a precondition calls valid may have valid neighbours.

//@ requires \valid(p);
//@ ensures !\valid(p - 1); // violated: postcondition
void first(int *p) {}

//@ requires \valid(p);
//@ ensures !\valid((char *)p + 4); // violated: postcondition
void last(int *p) {}

/*@ requires n > 0 && \valid(p + (0 .. n - 1));
    behavior inner:
      assumes \valid(p - 1);
      ensures \result == 1; // violated: postcondition
*/
int is_inner(int *p, int n) { return 0; }

struct pair { int a, b; };
//@ type invariant positive(struct pair it) = it.a > 0; // violated: invariant

//@ requires \valid(p);
struct pair *whole(int *p) {
  *p = 0;
  return (struct pair *)p;
}

//@ requires \valid(p); ensures \result == \null || \valid(\result);
int *perhaps(int *p) { return *p ? p : 0; }
