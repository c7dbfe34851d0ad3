// A negative number may be shifted left, as long as the result fits.
// args: --property no-overflow
int main(void) {
  int n = -1;
  n <<= 31;
  n <<= 1; // violated: overflow
}
