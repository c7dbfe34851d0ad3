// Measures must not be negative and must decrease, and termination is proved from them.

/*@ requires 0 <= n <= 50;
    terminates \true; */
int ends(int n) {
  /*@ loop invariant n >= 0;
      loop variant n; */
  while (n > 0)
    n--;
  return n;
}

/*@ requires 0 <= n <= 50;
    terminates \true; // unknown
*/
int stalls(int n) {
  //@ loop variant n; // violated: variant // says: does not decrease
  while (n > 0)
    n -= n != 7;
  return n;
}

/*@ requires 0 <= n <= 50;
    terminates \true; // unknown // says: has no `loop variant`
*/
int unmeasured(int n) {
  while (n > 0)
    n--;
  return n;
}

int is_odd(unsigned n);

/*@ terminates \true;
    decreases n; */
int is_even(unsigned n) { return n == 0 || is_odd(n - 1); }

/*@ terminates \true;
    decreases n; */
int is_odd(unsigned n) { return n != 0 && is_even(n - 1); }

/*@ requires -3 <= n <= 3;
    decreases n; // violated: variant // says: is negative
*/
int overshoots(int n) { return n == -3 ? 0 : overshoots(n - 1); }
