// A cleanup runs on every way out of a scope, after the result has been computed.
#include <assert.h>

static int trail, started;
static void note(int *digit) { trail = 10 * trail + *digit; *digit = 0; }
#define NOTED __attribute__((cleanup(note)))

__attribute__((constructor)) static void start(void) { started = 1; }

static int leave(void) {
  int a NOTED = 1;
  for (;;) {
    int b NOTED = 2, c NOTED = 3;
    break;
  }
  {
    int d NOTED = 4;
    goto out;
  }
out:
  return a;
}

int main(void) {
  assert(leave() == 1 && trail == 3241 && started);
}
