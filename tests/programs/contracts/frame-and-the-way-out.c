// A loop's frame holds for the rounds that come back to its head.
#include <assert.h>

int found;
static void mark(void) { found = 1; }

//@ assigns found;
int search(void) {
  int position = -1;
  //@ loop invariant 0 <= i <= 3; loop assigns i;
  for (int i = 0; i < 3; i++) {
    if (i == 1) {
      position = i;
      mark();
      break;
    }
  }
  assert(position == -1); // violated: assertion
  return position;
}

//@ assigns \nothing;
void nested(void) {
  int last = 0;
  //@ loop invariant 0 <= i <= 2; loop assigns i;
  for (int i = 0; i < 2; i++) {
    //@ loop invariant 0 <= j <= 2; loop assigns j;
    for (int j = 0; j < 2; j++) {
      if (j == 1) {
        last = j; // violated: assigns
        break;
      }
    }
  }
}
