// Which handler runs depends on the state, which is a pointer to it.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static int is_open;
static void (*next)(void);
static void close_it(void);

static void open_it(void) {
  assert(!is_open);
  is_open = 1;
  next = close_it;
}

static void close_it(void) {
  assert(is_open);
  is_open = 0;
  next = open_it;
}

int main(void) {
  next = open_it;
  while (__VERIFIER_nondet_int())
    next();
  return 0;
}
