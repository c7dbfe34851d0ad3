// A run finds the range of a quantifier from its guards, however they are written.
// args: --engine testing
int main(void) {
  int a[5] = {1, 2, 3, 5, 4}, n = 4;
  //@ assert \forall integer i, j; 0 <= i < j < n ==> a[i] < a[j];
  //@ assert \forall integer k, j, i; 0 <= i < j < k < n ==> a[i] + 2 <= a[k];
  //@ assert \forall integer i; i < n ==> i >= 1 ==> a[i - 1] < a[i];
  //@ assert \forall integer i; i < 0 || 2 * i + 1 >= n || a[i] < a[2 * i + 1];
  //@ assert \forall integer i; (i == 0 || i == 2) ==> a[i] % 2 == 1;
  //@ assert \forall integer i; 0 <= i < 5 ==> \exists integer j; 0 <= j < 5 && a[j] == i + 1;
  //@ assert \forall unsigned char c; c * c >= c;
  //@ assert !\exists integer i; 0 <= i && i < n && a[i] == 4;
  //@ assert \forall integer i; 0 <= i < n ==> a[i] < a[i + 1]; // violated: assertion // says: for `i` = 3: `a[3]` is 5 and `a[4]` is 4
  return 0;
}
