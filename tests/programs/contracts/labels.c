// `\old` and `\at` look back at variables and at memory.

/*@ requires \valid(a) && \valid(b);
    assigns *a, *b;
    ensures *a == \old(*b) && *b == \old(*a); */
void swap(int *a, int *b) {
  int kept = *a;
  *a = *b;
  *b = kept;
}

/*@ requires 0 <= n <= 5;
    ensures \result == n; */
int counts_down(int n) {
  int steps = 0;
  /*@ loop invariant n >= 0 && steps + n == \at(n, LoopEntry) == \at(n, Pre); */
  while (n > 0) {
    n--;
  middle:
    steps++;
    //@ assert steps == \at(steps, middle) + 1 && n == \at(n, LoopCurrent) - 1;
  }
  return steps;
}

/*@ requires \valid(a + (0 .. 2));
    ensures \forall integer k; 0 <= k < 3 ==> a[k] == \old(a[k]); // violated: postcondition
*/
void touches(int *a) { a[2] = 0; }

/*@ ensures \valid(\result); // violated: postcondition
*/
int *of_a_local(void) {
  int local = 0, *pointer = &local;
  return pointer;
}
