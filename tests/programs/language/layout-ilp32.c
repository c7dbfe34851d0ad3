// Sizes, alignments and conversions are gcc's for i386.
// args: --data-model ILP32
#include <assert.h>
#include <stdarg.h>
#include <stddef.h>

struct mixed { char c; long long n; long double x; };
struct fields { char c; long long a : 60; };

int main(void) {
  assert(sizeof(struct mixed) == 24 && offsetof(struct mixed, n) == 4);
  assert(sizeof(struct fields) == 12);
  assert(_Alignof(double) == 4 && __alignof__(double) == 8);
  assert(sizeof(va_list) == 4 && sizeof(long) == 4 && sizeof 2147483648 == 8);
  assert(-1L > 1U);
  assert((long long)(void *)0x80000000 < 0);
}
