// A variable does not keep the last round's block while its initialiser runs.
#include <stdlib.h>

static int *get(int round) {
  if (round == 1)
    exit(0);
  return malloc(4); // violated: leak
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    int *cell = get(round);
  }
}
