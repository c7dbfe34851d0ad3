// Sizes, alignments and offsets are gcc's for x86-64.
#include <assert.h>
#include <stdarg.h>
#include <stddef.h>

struct mixed { char c; long long n; long double x; };
struct fields { char c; int a : 20, b : 20; int : 0; char d; };
struct __attribute__((packed)) tight { char c; int a : 20, b : 20; short s; };
#pragma pack(2)
struct limited { char c; long long n; int a : 31, b : 2; };
#pragma pack()
typedef int wide __attribute__((aligned(8)));
struct whole_byte { char c; wide b : 8; };
struct open { char c; int rest[]; };
typedef unsigned __attribute__((mode(HI))) half;
enum __attribute__((packed)) small { LOW, HIGH = 200 };
enum large { HUGE = 1LL << 40 };

int main(void) {
  assert(sizeof(struct mixed) == 32 && offsetof(struct mixed, x) == 16);
  assert(sizeof(struct fields) == 12 && offsetof(struct fields, d) == 8);
  assert(sizeof(struct tight) == 8 && _Alignof(struct tight) == 1);
  assert(sizeof(struct limited) == 16 && offsetof(struct limited, n) == 2);
  assert(sizeof(struct whole_byte) == 8 && sizeof(struct open) == 4);
  assert(sizeof(half) == 2 && sizeof(enum small) == 1 && sizeof(enum large) == 8);
  assert(sizeof(va_list) == 24 && sizeof(__int128) == 16 && sizeof(void) == 1);
  assert(sizeof 2147483648 == 8 && sizeof 0x80000000 == 4 && sizeof L"ab" == 12);
  assert(-1L < 1U);
}
