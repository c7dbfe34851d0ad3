// To another property, reach_error is a function like any other.
// args: --property no-overflow
void reach_error(void) {}

int main(void) {
  int greatest = 2147483647;
  reach_error();
  return greatest + 1; // violated: overflow
}
