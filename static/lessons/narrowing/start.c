int main(void) {
    int day = 0;
    while (day < 100000)
        day += 7;
    return 0;
}
