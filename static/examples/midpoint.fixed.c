// The middle of a range, as binary search
// has been computing it for decades.
int midpoint(int low, int high) {
    if (low < 0 || high < low)
        return -1;
    return low / 2 + high / 2
         + (low & high & 1);
}
