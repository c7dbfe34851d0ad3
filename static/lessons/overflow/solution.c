#include <assert.h>

int middle(int low, int high) {
    if (low < 0 || high < low)
        return -1;
    int mid = low + (high - low) / 2;

    // It is halfway, rounded down.
    assert(low <= mid && mid <= high);
    int gap = (high - mid) - (mid - low);
    assert(gap == 0 || gap == 1);
    return mid;
}
