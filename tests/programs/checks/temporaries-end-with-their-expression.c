// A struct that a call returns is gone when the full expression ends.
#include <stdlib.h>

struct box { int *content; int cells[1]; };

static struct box make(void) {
  struct box box = {malloc(4)}; // violated: leak
  return box;
}

int main(void) {
  if (make().content)
    exit(0);
  int *cell = make().cells;
  if (unknown())
    return *cell; // violated: dangling
  abort();
}
