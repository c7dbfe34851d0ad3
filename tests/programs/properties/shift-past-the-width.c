// The exact result does not fit, unless it is 0.
// args: --property no-overflow
int main(void) {
  int amount = 32, one = 1;
  return one << amount; // violated: overflow
}
