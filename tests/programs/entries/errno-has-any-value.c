// Other code has run before an entry that is not main.
#include <errno.h>

void report(void) {
  assert(errno == 0); // violated: assertion
}
