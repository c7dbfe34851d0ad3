// One path forgets to set the result.
int sign(int x) {
    int result = 0;
    if (x > 0)
        result = 1;
    else if (x < 0)
        result = -1;
    return result;
}
