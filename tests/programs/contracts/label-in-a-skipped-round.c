// args: --engine bmc
// The label is last passed in a round that a cut loop would skip.
int a[1];

int main(void) {
  for (int turn = 0; turn < 2; turn++) {
    int i = 0;
    //@ loop invariant 0 <= i <= 1; loop assigns i, a[0];
    while (1) {
      if (turn == 0 || i == 0) {
        a[0] = turn;
      Passed:;
      }
      if (turn == 0 || i == 1) break;
      i++;
    }
    //@ assert \forall integer k; 0 <= k < 1 ==> \at(a[k], Passed) == 0; // violated: assertion
  }
}
