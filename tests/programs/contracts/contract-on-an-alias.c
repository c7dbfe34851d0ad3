//@ requires x < 9;
int same(int x) { return x; }

/*@ requires x > 0;
    ensures \result < 8; // violated: postcondition
*/
int other(int x) __attribute__((alias("same")));

int main(void) {
  return other(0); // violated: precondition
}
