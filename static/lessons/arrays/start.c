/*@
  requires n >= 0;
  requires \valid(a + (0 .. n - 1));
  ensures \forall integer k;
    0 <= k < n ==> a[k] == 0;
*/
void clear(int *a, int n) {
    /*@
      loop invariant 0 <= i <= n;
      loop invariant \true; // TODO
      loop assigns i, a[0 .. n - 1];
    */
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
