// The default of a switch takes only the values between its cases.
// args: --engine absint --domain disintervals
#include <assert.h>

int price(int size) {
  if (size != 1 && size != 5 && size != 10)
    return 0;
  switch (size) {
  case 1: return 3;
  case 5: return 12;
  case 10: return 20;
  default: assert(0); // never reached
  }
  return 0;
}
