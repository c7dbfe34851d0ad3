#include <contracts.h>

int half(int x) {
  REQUIRES(x >= 0);
  return x / 2;
}
