// A lemma is a check, and an axiom is taken for granted.

//@ lemma halves: \forall integer n; n >= 0 ==> n / 2 <= n;
//@ lemma wrong: \forall integer n; n * n > n; // violated: assertion // says: `n` is

int admits(int n) {
  //@ admit n > 0;
  //@ check n != 0;
  return 100 / n;
}
