// A local dies when its function returns.
static int *counter(void) {
    static int count = 0;
    return &count;
}

int main(void) {
    int *count = counter();
    return *count;
}
