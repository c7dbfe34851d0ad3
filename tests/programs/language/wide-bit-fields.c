// gcc computes in the width of a bit-field that is wider than int.
#include <assert.h>

struct { unsigned long long wide : 40; unsigned full : 32, narrow : 31; _Bool flag : 1; } s;

int main(void) {
  s.wide = 1ULL << 39;
  assert(s.wide << 1 == 0 && s.wide + s.wide == 0 && s.wide * 2ULL == 1ULL << 40);
  assert(s.full - 1 > 0 && s.narrow - 1 < 0);
  assert((s.flag = 2) == 1 && (s.narrow = -1) == 0x7fffffff);
}
