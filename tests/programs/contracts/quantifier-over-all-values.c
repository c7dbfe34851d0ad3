// A run decides a quantifier over every `int` where the variable is only compared.
// args: --engine testing
/*@ logic integer Count(int *a, integer n, int v) =
      n <= 0 ? 0 : Count(a, n - 1, v) + (a[n - 1] == v ? 1 : 0);
    predicate Same(int *a, int *b, integer n) =
      n < 0 ? Same(a, b, -n) : \forall int v; Count(a, n, v) == Count(b, n, v); */

int main(void) {
  int a[3] = {70000, -5, 70000}, b[3] = {-5, 70000, 70000};
  //@ assert \forall int v; Count(&a[0], 3, v) == Count(&b[0], 3, v);
  //@ assert \forall integer k; k < a[0] || k + 1 > a[1];
  int c[40] = {1, 2}, d[40] = {[38] = 2, 1};
  //@ assert Same(&c[0], &d[0], 40);
  b[2] = 123456;
  //@ assert \forall int v; Count(&a[0], 3, v) >= Count(&b[0], 3, v); // violated: assertion // says: `v` = 123456
  return 0;
}
