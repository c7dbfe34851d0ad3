int main(void) {
  int longest = 0;
  for (int start = 1; start < 100000; start++) {
    long n = start;
    int steps = 0;
    while (n != 1) {
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
      steps++;
    }
    if (steps > longest)
      longest = steps;
  }
  return longest != 350;
}
