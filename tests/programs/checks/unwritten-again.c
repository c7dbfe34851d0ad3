// A declaration that runs again, or is jumped over, leaves its variable unwritten.
struct pair { int a, b; };
static struct pair kept;
static int sign(int n) { if (n > 0) return 1; }

int main(void) {
  int unused, round = 0;
  (void)unused;
  sign(0);
  switch (unknown()) {
    int skipped = 1;
  case 0:
    return skipped; // violated: uninitialized
  case 1:
    for (int i = 0; i < 2; i++) {
      int late;
      if (i == 1)
        return late; // violated: uninitialized
      late = 1;
    }
  case 2:
    for (int i = 0; i < 2; i++) {
      int self = i ? self : 0; // violated: uninitialized
    }
  case 3:
    return sign(0); // violated: uninitialized
  case 4: {
    struct pair half;
    half.a = 1;
    kept = half;
    return kept.b; // violated: uninitialized
  }
  }
again:;
  int cells[1];
  if (round++)
    return cells[0]; // violated: uninitialized
  cells[0] = 1;
  goto again;
}
