// args: --engine testing
extern unsigned char __VERIFIER_nondet_uchar(void);

int main(void) {
    int low = 2, high = 2147483647, least = -high - 1, minus = -1, zero = 0, far = 40;
    double huge = 1e10;
    switch (__VERIFIER_nondet_uchar()) {
    case 0: return low + high; // violated: overflow // says: `low + high` is 2147483649, which is more than `int` can hold (2147483647)
    case 1: return least--; // violated: overflow // says: -2147483649, which is less than `int` can hold (-2147483648)
    case 2: return least % minus; // violated: overflow // says: the quotient in `least % minus` is 2147483648
    case 3: return low / zero; // violated: division-by-zero // says: the divisor `zero` is 0
    case 4: return low >> far; // violated: shift // says: `far` is 40, but `int` has only 32 bits
    case 5: return low >> minus; // violated: shift // says: `minus` is -1, which is negative
    case 6: return minus << low; // violated: shift // says: `minus` is -1, and a negative number
    case 7: return huge; // violated: conversion // says: `huge` is 10000000000.0, which is more than `int`
    }
}
