// Where C leaves the order open, it is gcc's, and a value survives later side effects.
#include <assert.h>

struct box { int n; };
static int counter, cells[3];
static struct box box;

static int next(void) { return ++counter; }
static int change(void) { return box.n = 9; }
static int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
static struct box swap(struct box in) { box.n = 7; return in; }

int main(void) {
  assert(digits(next(), next(), next()) == 321);
  counter += next();
  assert(counter == 8);
  assert(counter + next() == 18 && counter - next() == -1);
  counter = 0;
  cells[counter] = next();
  assert(cells[0] == 1 && cells[1] == 0);
  int *p = cells;
  assert((*p += 5) == 6 && (*p)++ == 6 && *p == 7);
  assert((cells[1] = cells[1] + 1) == 1);
  box.n = 1;
  assert(swap(box).n == 1 && box.n == 7);
  int x = 1;
  assert((x ? x++ : 0) + change() == 10 && x == 2);
  assert((x++ ?: 5) == 2 && x == 3);
}
