// Every way out of a block ends its objects.
static int *parameter(int n) { return &n; }

int main(void) {
  int *p = 0;
  const int fixed = 1;
  switch (unknown()) {
  case 0:
    for (;;) {
      int cell = 1;
      p = &cell;
      break;
    }
    return *p; // violated: dangling
  case 1: {
    p = (int[]){1};
    goto out;
  }
  case 2: return *({ int cell = 1; &cell; }); // violated: dangling
  case 3: return *parameter(1); // violated: dangling
  case 4: *(int *)&fixed = 2; // violated: read-only
  }
  return 0;
out:
  return *p; // violated: dangling
}
