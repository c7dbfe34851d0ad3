// A block that a frame has named is lost like any other.
#include <stdlib.h>

static void store(int *p) { *p = 1; }

/*@ requires \valid(p);
    assigns *p; */
void set(int *p) { store(p); }

int main(void) {
  int *cell = malloc(sizeof(int)); // violated: leak
  if (cell != NULL)
    set(cell);
  return 0;
}
