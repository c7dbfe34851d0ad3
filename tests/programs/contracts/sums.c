// Sums and their kin, over variables, memory and earlier memory.
int main(void) {
  int a[4] = {3, 1, 4, 1}, n = 4, one = 1;
  //@ assert \sum(0, n - 1, \lambda integer k; a[k]) == 9;
  //@ assert \product(1, n, \lambda integer k; k) == 24 && \sum(1, 0, \lambda integer k; k) == 0;
  //@ assert \numof(0, n - 1, \lambda integer k; a[k] == one) == 2;
  //@ assert \max(0, 3, \lambda integer k; a[k]) == 4 && \min(0, 3, \lambda integer k; a[k]) == 1;
  //@ assert \sum(0, 2, \lambda integer i; \sum(0, i, \lambda integer j; a[j] * one)) == 15;
Before:
  a[0] = 5, one = 2;
  //@ assert \sum(0, 3, \lambda integer k; a[k] - \at(a[k] + one, Before)) == -2;
  //@ assert \sum(0, 3, \lambda integer k; a[k]) == 9; // violated: assertion
  return 0;
}
