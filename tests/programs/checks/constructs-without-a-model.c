// What cannot be modelled is unknown, and so is what depends on it.
static long takes_long(long n) { return 0; }

int main(void) {
  int n = 1;
  switch (unknown()) {
  case 0:
    __asm__("movl $0, %0" : "=r"(n)); // unknown
    return 1 / n; // unknown
  case 1: {
    _Complex double z = n; // unknown
    return 0;
  }
  case 2:
    return ((int (*)(double))takes_long)(1); // unknown
  }
}
