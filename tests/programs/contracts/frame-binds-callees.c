// A frame holds for all that runs during the call: callees, and the library too.
#include <string.h>

int allowed, forbidden;

static void set(int *p) {
  *p = 1; // violated: assigns // says: `outer`
}

static void bump(void) {
  forbidden = 1; // violated: assigns
}

/*@ requires \valid(a + (0 .. 3));
    assigns allowed, a[0 .. 1]; */
void outer(int *a, int way) {
  int own;
  set(&own);
  set(a + 1);
  memset(a, 0, 2 * sizeof *a);
  if (way == 0)
    set(a + 2);
  if (way == 1)
    bump();
  if (way == 2)
    memset(a, 0, 3 * sizeof *a); // violated: assigns // says: `memset`
}
