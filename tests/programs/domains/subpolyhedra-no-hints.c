// With no hint, the join loses a relation that neither side has a slack variable for.
// args: --engine absint --domain subpolyhedra --no-hint dropped --no-hint templates --no-hint hulls --no-hint program
#include <assert.h>

void merge(int x, int y) {
  if (x != y) {
    x = 0;
    y = 1;
  }
  assert(x <= y); // unknown
}
