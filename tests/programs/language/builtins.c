// gcc's type-generic built-ins and expression forms.
#include <assert.h>
#include <limits.h>
#include <stddef.h>

#define MAX(a, b) ({ __auto_type a_ = (a); typeof(b) b_ = (b); a_ > b_ ? a_ : b_; })
#define KIND(x) _Generic((x), int: 1, char *: 2, const char *: 3, default: 0)
struct item { int key; struct { short parts[4]; } inner; };
union number { int whole; float real; };

int main(void) {
  int i = 4, sum;
  unsigned char byte;
  unsigned long long product;
  const int fixed = 1;
  struct item item = {7};
  assert(MAX(i++, 2) == 4 && i == 5);
  assert(KIND(fixed) == 1 && KIND("text") == 2 && KIND(__func__) == 3 && KIND('a' + 1L) == 0);
  assert(__builtin_add_overflow(INT_MAX, i, &sum) && sum == INT_MIN + 4);
  assert(__builtin_sub_overflow(0, i, &byte) && byte == 251);
  assert(!__builtin_mul_overflow(ULLONG_MAX, 1, &product) && product == ULLONG_MAX);
  assert(__builtin_constant_p(2 * 3) && !__builtin_constant_p(i));
  assert(__builtin_types_compatible_p(const int, int) && !__builtin_types_compatible_p(int, long));
  assert(sizeof __builtin_choose_expr(0, i, byte) == 1 && __builtin_expect(i, 0) == 5);
  assert(offsetof(struct item, inner.parts[i - 3]) == 8 && ((union number)i).whole == 5);
  void *inner = &item.inner;
  assert(((struct item *)(inner - offsetof(struct item, inner)))->key == 7);
  assert(*(int *)((char *)inner + (size_t)-4) == 7);
  assert(((unsigned __int128)ULLONG_MAX * 4) >> 64 == 3);
  assert(1.0L + 0x1p-60L > 1 && 1.0 + 0x1p-60 == 1 && 0.1f != 0.1);
  __asm__ volatile("" : "+r"(i) : : "memory");
}
