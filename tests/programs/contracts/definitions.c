// Overloads, labels that are left out, and recursion that is deeper than any stack.
// args: --engine testing
/*@ predicate Even(integer n) = n == 0 || n > 0 && Odd(n - 1);
    predicate Odd(integer n) = n > 0 && Even(n - 1);
    logic integer Fibonacci(integer n) = n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    logic integer Kind(integer n) = 1;
    logic integer Kind(int n) = 2;
    logic integer Kind(int *p) = *p;
    logic integer Seven = 7;
    predicate Grew{K, L}(int *p) = \at(*p, K) < \at(*p, L); */

int main(void) {
  int n = 3;
  //@ assert Even(1000 + n - 1) && Fibonacci(90) == 2880067194370816120;
  //@ assert Kind(n + 1) == 1 && Kind(n) == 2 && Kind(&n) == 3;
Start:
  n = 7;
  //@ assert Kind{Start}(&n) == 3 && \at(Kind(&n), Start) == 3 && Kind(&n) == Seven;
  //@ assert Grew{Start, Here}(&n);
  //@ assert Grew{Here, Start}(&n); // violated: assertion
  return 0;
}
