int square(int x) { return x; }
int main(void) {
  return sqaure(2); // error: did you mean `square`?
}
