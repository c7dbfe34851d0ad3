// An initialiser is computed even if nothing uses its object.
int unused = 2147483647 + 1; // violated: overflow

int main(void) {
  return 0;
}
