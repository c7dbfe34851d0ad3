// Old-style definitions, variadic functions, records by value, and pointers to functions.
#include <assert.h>
#include <stdarg.h>

struct point { int x; long y; };
typedef union { int *number; char *text; } __attribute__((transparent_union)) either;

static double old(c, x) char c; float x; { return c + x; }
static struct point moved(struct point p, int by) { p.x += by; return p; }
static int first(either e) { return *e.number; }
int target(void) { return 4; }
int other_name(void) __attribute__((alias("target")));

static long rest(va_list list) { return va_arg(list, struct point).y; }
static long sum(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  long total = va_arg(list, int);
  total += va_arg(list, double);
  va_copy(copy, list);
  total += rest(list) + va_arg(copy, struct point).x;
  va_end(copy);
  va_end(list);
  return total;
}

int main(void) {
  struct point p = {1, 20};
  struct point (*move)(struct point, int) = moved;
  long (*variadic)(int, ...) = sum;
  assert(old(257, 0.5f) == 1.5 && later(2) == 4 && other_name() == 4);
  assert((**move)(moved(p, 1), 2).x == 4 && p.x == 1 && first(&p.x) == 1);
  assert(sum(3, 'a', 2.0f, p) == 120 && variadic(3, 0, 0.0, p) == 21);
}

int later(int n) { return 2 * n; }
