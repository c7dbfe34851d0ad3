// A stack's top stays inside its array, and only pushed items are popped.
// args: --engine absint
#include <stdio.h>
int __VERIFIER_nondet_int(void);

struct stack { int items[64], top; };
static int is_full(const struct stack *s) { return s->top == 64; }
static int is_empty(const struct stack *s) { return s->top == 0; }

int main(void) {
  struct stack s;
  s.top = 0;
  for (int item; (item = __VERIFIER_nondet_int()) != 0;) {
    if (item > 0 && !is_full(&s))
      s.items[s.top++] = item;
    if (item < 0 && !is_empty(&s))
      printf("%d\n", s.items[--s.top]);
  }
  return 0;
}
