// args: two-files/limit.c
// This file reads the header first, and the definition is verified under another limit.
#define LIMIT 50
#include "two-files/limit.h"

int main(void) {
  return below_limit(20); // violated: precondition
}
