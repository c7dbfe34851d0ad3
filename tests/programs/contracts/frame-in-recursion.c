// Each recursive call's frame lies in that of the call before.

/*@ requires 0 <= n <= 1000 && \valid(a + (0 .. n - 1));
    decreases n;
    assigns a[0 .. n - 1]; */
void clear(int *a, int n) {
  if (n == 0)
    return;
  a[n - 1] = 0;
  clear(a, n - 1);
}
