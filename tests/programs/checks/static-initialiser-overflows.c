// An initialiser that overflows fails before main starts.
int top_bit = 1 << 31;
int seconds = 100 * 365 * 24 * 3600; // violated: overflow // says: does not fit in `int`

int main(void) {
  return seconds > top_bit;
}
