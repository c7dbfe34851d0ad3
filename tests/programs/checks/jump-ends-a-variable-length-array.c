// A jump to before its declaration ends an array of variable length, but no other local.
int main(void) {
  int length = 2, *fixed = 0, *varying = 0;
again:
  if (varying) {
    int first = *fixed;
    return first == *varying; // violated: dangling
  }
  int one[2] = {0}, other[length];
  other[0] = 0;
  fixed = one;
  varying = other;
  goto again;
}
