int main(void) {
  int x = 5;
  asert(x < 3); // error: did you mean `assert`?
}
