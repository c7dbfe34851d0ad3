// An invariant is checked before each round, however the loop gets back to its head.

int skips(void) {
  int i = 0, j = 0;
  //@ loop invariant i == j; // violated: invariant // says: after a round
  while (i < 10) {
    i++;
    if (i == 7)
      continue;
    j++;
  }
  return j;
}

int tests_last(void) {
  int i = 0;
  /*@ loop invariant 0 <= i < 5;
      loop variant 5 - i; */
  do
    i++;
  while (i < 5);
  return i;
}

int leaves_early(void) {
  int i = 0;
  //@ loop invariant i <= 3;
  for (;;) {
    i++;
    if (i == 4)
      goto done;
  }
done:
  return i;
}

int starts_wrong(int n) {
  //@ loop invariant n >= 0; // violated: invariant // says: when the loop is reached
  while (n > 0)
    n--;
  return n;
}

int is_entered(int i) {
  if (i == 9)
    goto inside;
  i = 0;
  //@ loop invariant i <= 10; // unknown
  while (i < 10) {
  inside:
    i++;
  }
  return i;
}
