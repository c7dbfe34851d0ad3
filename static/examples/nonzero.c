// The step is -1 or 1. One interval for both
// holds 0 too, and two intervals do not.
int steps(int distance, int is_back) {
    if (distance < 0)
        return 0;
    int step = 1;
    if (is_back)
        step = -1;
    return distance / step;
}
