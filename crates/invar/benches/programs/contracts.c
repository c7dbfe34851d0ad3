/*@ requires low <= high;
    assigns \nothing;
    ensures low <= \result <= high; */
int clampNN(int x, int low, int high) {
  if (x < low)
    return low;
  return x > high ? high : x;
}

/*@ requires 0 <= part <= 100000 && 0 < whole;
    ensures 0 <= \result <= 100; */
int percentNN(int part, int whole) {
  return clampNN(100 * part / whole, 0, 100);
}

/*@ requires n >= 0 && \valid_read(a + (0 .. n - 1));
    assigns \nothing;
    ensures -1 <= \result < n; */
int findNN(const int *a, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] == NN)
      return i;
  return -1;
}

unsigned digitsNN(unsigned number) {
  unsigned count = 1;
  while (number >= 10 + NN) {
    number /= 10;
    count++;
  }
  return count;
}

int days_inNN(int month) {
  static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return days[clampNN(month, 1, 12) - 1] + NN;
}

