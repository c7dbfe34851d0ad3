// args: --engine testing
#include <assert.h>

static void check(int holds) { assert(holds); }

int main(void) {
    unsigned x = 0, y = 0;
    unsigned char low = 0;
    long long sum = 0;
    while (x < 1000000000) {
        if (x < 400000001) y += 3; else y -= 2;
        x++;
        sum -= 5;
        check(sum < 0);
    }
    assert(y == 5 && sum == -5000000000);
    for (x = 4294967000u; x != 100000; x += 8) low += 8;
    assert(low == (unsigned char)100296);
    unsigned long long down = 1000000;
    while (down < 2000000) down--;
    assert(down == ~0ull);
}
