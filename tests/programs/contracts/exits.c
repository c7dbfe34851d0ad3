// An `exits` clause holds when the program ends by `exit` during the call.
#include <stdlib.h>

int is_logged;

static void die(void) { exit(1); }

/*@ exits is_logged == 1; */
void logs_first(int x) {
  if (x < 0) {
    is_logged = 1;
    exit(1);
  }
}

/*@ exits x < 0; */
void only_if_negative(int x) {
  if (x < 0)
    die();
}

/*@ exits \false; // violated: postcondition
*/
void promises_not_to(int x) {
  if (x == 3)
    only_if_negative(-x);
}
