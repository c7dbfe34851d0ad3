// Parameters of main that are not a command line are inputs like any others.
int main(int n, int m) {
  assert(n > 0); // violated: assertion
}
