// Each half of `&&` is a check of its own, also under `==>` and `\forall` and in a predicate.

//@ predicate ordered(integer a, integer b, integer c) = a <= b && b <= c;

/*@ requires 0 <= x <= 10;
    ensures \result >= 0 && \result < 10; // violated: postcondition // says: `\result < 10` is false
*/
int same(int x) { return x; }

/*@ requires 0 <= x <= 10;
    ensures x > 5 ==> \result > 0 && \result < 9; // violated: postcondition // says: `\result < 9`, in
*/
int also(int x) { return x; }

/*@ requires 0 <= x <= 10;
    ensures ordered(0, \result, 9); // violated: postcondition // says: `b <= c`, in
*/
int between(int x) { return x; }

/*@ requires \valid(a + (0 .. 1));
    ensures \forall integer k; 0 <= k < 2 ==> a[k] >= 1 && a[k] <= 1; // violated: postcondition // says: `a[k] <= 1`, in
*/
void count(int *a) {
  a[0] = 1;
  a[1] = 2;
}
