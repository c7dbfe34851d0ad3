// A block can be lost by an execution that never ends.
// args: --engine absint
#include <stdlib.h>

int main(void) {
  int *kept = malloc(sizeof *kept);
  {
    int *dropped = malloc(sizeof *dropped); // unknown
    if (dropped)
      *dropped = 1;
  }
  for (;;)
    if (kept)
      *kept = 0;
}
