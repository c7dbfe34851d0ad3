// One int has no positive twin.
#include <assert.h>

long magnitude(int x) {
    long size = x < 0 ? -x : x;
    assert(size >= 0);
    return size;
}
