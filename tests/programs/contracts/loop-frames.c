// `loop assigns` binds what was declared before the loop, and may grow with the loop's counter.

/*@ requires 0 <= n <= 100 && \valid(a + (0 .. n - 1)); */
void grows(int *a, int n) {
  /*@ loop invariant 0 <= i <= n;
      loop assigns i, a[0 .. i - 1]; */
  for (int i = 0; i < n; i++) {
    int twice = 2 * i;
    twice++;
    a[i] = twice;
  }
}

/*@ requires 0 <= n <= 100 && \valid(a + (0 .. n)); */
void runs_ahead(int *a, int n) {
  /*@ loop invariant 0 <= i <= n;
      loop assigns i, a[0 .. i - 1]; */
  for (int i = 0; i < n; i++)
    a[i + 1] = 0; // violated: assigns
}

int forgets(void) {
  int last = 0;
  //@ loop assigns i;
  for (int i = 0; i < 3; i++)
    last = i; // violated: assigns // says: `loop assigns`
  return last;
}
