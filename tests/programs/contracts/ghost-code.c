// Ghost variables, statements, loops, functions, parameters and `else`.
//@ ghost int skipped;
/*@ ghost static void bump(int \ghost *counter) { ++*counter; } */

static int positive(int n) /*@ ghost (int weight) */ {
  if (n > 0) {
    return n;
  } /*@ ghost else { skipped += weight; } */
  return 0;
}

int main(void) {
  int sum = positive(-1) /*@ ghost (2) */ + positive(4) /*@ ghost (5) */;
  /*@ ghost
    int seen[2] = {0, 0};
    /@ loop invariant 0 <= i <= sum; @/
    for (int i = 0; i < sum; i++) {
      if (i == 3) break;
      bump(&seen[i % 2]);
    }
  */
  //@ ghost Counted:
  sum = 0;
  //@ assert skipped == 2 && seen[0] == 2 && \at(sum, Counted) == 4;
  //@ assert seen[1] == 2; // violated: assertion
  return 0;
}
