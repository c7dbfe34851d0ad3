// Later values override earlier ones, braces reset what they enclose, and the rest is zero.
#include <assert.h>
#include <wchar.h>

struct pair { int a, b; };
struct nest { int first; struct { int x; union { char c; int n; }; }; char text[4]; };
struct open { int count; int rest[]; };

static struct open open = {2, {7, 8}};
static int ranged[6] = {[0 ... 4] = 3, [2] = 4};
static const int limit = 5;
static int from_const = limit * 2;
static int *inside = &ranged[1] + 1, *literal = (int[]){1, 2};
static long address = (long)&ranged[1] - (long)&ranged[0];

int main(void) {
  struct pair reset[2] = {{1, 2}, {3, 4}, [0] = {.b = 5}};
  struct nest nest = {.n = 0x1234, .c = 1, "hey", .first = 9};
  struct pair copies[] = {reset[1], 5, 6, [3 ... 4].b = 7};
  char exact[2] = "hi", roomy[40] = {"a string that is longer than 32 bytes"};
  wchar_t wide[] = L"\u00e9" "x";
  int scalar = {3};
  assert(reset[0].a == 0 && reset[0].b == 5 && reset[1].a == 3);
  assert(nest.first == 9 && nest.x == 0 && nest.n == 1 && nest.text[2] == 'y');
  assert(sizeof copies == 5 * sizeof *copies && copies[0].b == 4 && copies[1].b == 6);
  assert(copies[2].a == 0 && copies[3].b == 7 && copies[4].a == 0);
  assert(exact[1] == 'i' && roomy[36] == 's' && roomy[39] == 0);
  assert(wide[0] == 0xe9 && wide[1] == 'x' && scalar == 3 && 'ab' == 0x6162);
  assert(open.rest[1] == 8 && ranged[4] == 3 && ranged[5] == 0);
  assert(from_const == 10 && *inside == 4 && literal[1] == 2 && address == 4);
}
