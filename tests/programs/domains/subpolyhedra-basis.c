// A precondition over four variables is carried through a loop.
// args: --engine absint --domain subpolyhedra --reduction basis
#include <assert.h>

void append(short used, short count, short capacity, short spare) {
  if (used < 0 || count < 0 || used + count > capacity - spare)
    return;
  int end = used, left = count;
  while (left > 0) {
    assert(end + spare < capacity);
    end++;
    left--;
  }
  assert(end == used + count);
}
