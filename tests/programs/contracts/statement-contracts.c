// A contract on a statement, and assertions for one behavior.
/*@ requires -9 < n < 9;
    behavior up: assumes n >= 0;
    behavior down: assumes n < 0; */
int twice(int n) {
  /*@ requires n < 9;
      ensures n == 2 * \old(n); */
  n += n;
  //@ for up: assert n >= 0;
  //@ for down: assert n < -1;
  //@ ensures n > \old(n); // violated: postcondition
  n += n;
  return n;
}
