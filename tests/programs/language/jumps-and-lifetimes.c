// An object lives through its whole block, wherever jumps enter it.
#include <assert.h>

struct count { int n; };

static int backward(void) {
  int *first = 0, rounds = 0;
again:;
  int cell = rounds;
  if (!first)
    first = &cell;
  if (++rounds < 3)
    goto again;
  return *first;
}

static int inward(int key) {
  switch (key) {
    int cells[2];
  case 1 ... 3:
    cells[1] = key;
    return cells[1];
  }
  goto inside;
  {
    int other[2];
  inside:
    other[0] = 7;
    return other[0];
  }
}

static int one_literal(void) {
  struct count *p = 0, *q;
  int j = 0;
again:
  q = p, p = &(struct count){j++};
  if (j < 2)
    goto again;
  return p == q && q->n == 1;
}

static int computed(int which) {
  static void *const targets[] = {&&even, &&odd};
  goto *targets[which % 2];
even:
  return 10;
odd:
  return 11;
}

int main(void) {
  assert(backward() == 2 && inward(2) == 2 && inward(5) == 7);
  assert(one_literal() && computed(4) == 10 && computed(5) == 11);
}
