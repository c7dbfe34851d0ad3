#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

int main(void) {
    assert(div(-7, 2).quot == -3 && div(-7, 2).rem == -1 && labs(-3) == 3);
    assert(__builtin_popcount(0xf0f0) == 8 && __builtin_popcountll(-1) == 64 && __builtin_parity(7));
    assert(__builtin_clz(1) == 31 && __builtin_clz(-1) == 0 && __builtin_clzll(1ULL << 40) == 23);
    assert(__builtin_ctz(8) == 3 && __builtin_ctzll(1ULL << 63) == 63 && ffs(0) == 0 && ffs(INT_MIN) == 32);
    assert(__builtin_bswap16(0x1234) == 0x3412 && __builtin_bswap64(0x12) == 0x12ULL << 56);
    return abs(INT_MIN); // violated: overflow
}
