// Signs keep a divisor from zero, and know nothing of sizes.
// args: --engine absint --domain signs
#include <assert.h>

int share(short total, short count) {
  if (count == 0 || total <= 0)
    return 0;
  int five = 5;
  int negative = -five;
  assert(negative < 0);
  assert(five < 10); // unknown
  return total / count;
}
