// The counterexample is a tree of calls, and the calls change a global.
// args: --engine predicates
#include <assert.h>
extern int __VERIFIER_nondet_int(void);

static unsigned leaves;

static void visit(int depth) {
  if (depth <= 0) {
    leaves++;
    return;
  }
  visit(depth - 1);
  visit(depth - 1);
}

int main(void) {
  visit(__VERIFIER_nondet_int());
  assert(leaves != 4); // violated: assertion
  return 0;
}
