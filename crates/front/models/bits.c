/* gcc's functions on bits. None has a loop, and each result has a range that intervals can see. */

#include "model.h"

typedef unsigned long long bits;

static int ones(bits x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return x * 0x0101010101010101 >> 56 & 127;
}

static int at_most(int count, int most) {
    return count < most ? count : most;
}

/* For 0 the result is undefined, and processors differ. */
#define UNDEFINED __invar_input("environment", -INT_MAX - 1, INT_MAX)

static int leading_zeros(bits x, int width) {
    if (x == 0) return UNDEFINED;
    x |= x >> 1, x |= x >> 2, x |= x >> 4, x |= x >> 8, x |= x >> 16, x |= x >> 32;
    return width - 1 - at_most(ones(x >> 1), width - 1);
}

static int trailing_zeros(bits x, int width) {
    return x == 0 ? UNDEFINED : at_most(ones(~x & (x - 1)), width - 1);
}

int __builtin_popcount(unsigned x) {
    return at_most(ones(x), 32);
}

int __builtin_parity(unsigned x) {
    return ones(x) & 1;
}

int __builtin_clz(unsigned x) {
    return leading_zeros(x, 32);
}

int __builtin_ctz(unsigned x) {
    return trailing_zeros(x, 32);
}

int ffs(int x) {
    return x == 0 ? 0 : 1 + at_most(ones(~(bits)x & ((bits)x - 1)), 32 - 1);
}

int __builtin_popcountl(unsigned long x) {
    return at_most(ones(x), __LONG_WIDTH__);
}

int __builtin_parityl(unsigned long x) {
    return ones(x) & 1;
}

int __builtin_clzl(unsigned long x) {
    return leading_zeros(x, __LONG_WIDTH__);
}

int __builtin_ctzl(unsigned long x) {
    return trailing_zeros(x, __LONG_WIDTH__);
}

int ffsl(long x) {
    return x == 0 ? 0 : 1 + at_most(ones(~(bits)x & ((bits)x - 1)), __LONG_WIDTH__ - 1);
}

int __builtin_popcountll(bits x) {
    return at_most(ones(x), 64);
}

int __builtin_parityll(bits x) {
    return ones(x) & 1;
}

int __builtin_clzll(bits x) {
    return leading_zeros(x, 64);
}

int __builtin_ctzll(bits x) {
    return trailing_zeros(x, 64);
}

int ffsll(long long x) {
    return x == 0 ? 0 : 1 + at_most(ones(~(bits)x & ((bits)x - 1)), 64 - 1);
}

unsigned short __builtin_bswap16(unsigned short x) {
    return (unsigned)x << 8 | x >> 8;
}

unsigned __builtin_bswap32(unsigned x) {
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

__UINT64_TYPE__ __builtin_bswap64(__UINT64_TYPE__ x) {
    return (bits)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32);
}
