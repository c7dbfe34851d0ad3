// args: two-files/strong.c
// The definition that replaces a weak one brings its own clauses.
__attribute__((weak)) int half(int x) { return 0; }

int main(void) {
  return half(-2); // violated: precondition
}
