#include <assert.h>

void pump(unsigned litres) {
    unsigned tank = litres, pool = 0;
    while (tank > 0) {
        tank--;
        pool++;
    }
    assert(pool == litres);
}
