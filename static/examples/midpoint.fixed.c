// The middle of a range, as binary search
// has been computing it for decades.
int midpoint(int low, int high) {
    if (low < 0 || high < low)
        return -1;
    return ((long long)low + high) / 2;
}
