// Locals and blocks that were made during the call are in every frame.
#include <stdlib.h>

struct box { int *cell; };

static void fill(struct box *box) { *box->cell = 7; }

/*@ assigns \nothing; */
int scratch(void) {
  int local = 0;
  struct box box = {&local};
  fill(&box);
  box.cell = malloc(sizeof(int));
  if (box.cell != NULL)
    fill(&box);
  free(box.cell);
  return local;
}
