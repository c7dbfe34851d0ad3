// Margins, comments and line breaks; macros expand as they are defined at the annotation.
#define LIMIT 10
#define SMALL(n) (0 <= (n) < LIMIT)
#define ALL(a, n) \valid(a + (0..n-1))
#define IMPLIES(p, q) ((p) ==> (q))

/*@ requires SMALL(n); // the length
  @ // requires n < 0;
  @ requires ALL(a, n);
  @ ensures IMPLIES(n > 0, a[0] == LIMIT);
  @*/
void start(int *a, int n) {
  if (n > 0)
    a[0] = 10;
}

#undef LIMIT
#define LIMIT 20

//@ requires 0 <= n &&
//@          n < LIMIT;
//@ ensures \result < 10; // violated: postcondition
int same(int n) { return n; }
