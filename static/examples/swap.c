// No contracts yet. Add those on offer.

void swap(int *a, int *b) {
    int first = *a;
    *a = *b;
    *b = first;
}

unsigned share(unsigned total, unsigned people) {
    return total / people;
}
