// An operation on constants is checked like any other.
#include <limits.h>

int main(void) {
  switch (unknown()) {
  case 0: return INT_MAX + 1; // violated: overflow
  case 1: return -INT_MIN; // violated: overflow
  case 2: return INT_MIN % -1; // violated: overflow
  case 3: return 1 / 0; // violated: division-by-zero
  case 4: return 1 << 31; // violated: shift
  case 5: return 1u >> 32; // violated: shift
  case 6: return -1 << 1; // violated: shift
  case 7: return (int)3e9; // violated: conversion
  case 8: return (unsigned char)-1.0; // violated: conversion
  }
  return 0 && 1 / 0;
}
