// One value refutes a quantifier over all integers, but no number of values proves one.
// args: --engine testing
void refuted(int n) {
  //@ assert \forall integer k; k != 1000000; // violated: assertion
}

void undecided(void) {
  //@ assert \forall integer k; k * k != 1000000; // unknown
}

void outside(void) {
  int a[2] = {0, 0};
  //@ assert \forall integer k; 0 <= k <= 2 ==> a[k] == 0; // unknown
}

/*@ logic integer Endless(integer n) = Endless(n + 1); */
void endless(void) {
  //@ assert Endless(0) == 0; // unknown
}
