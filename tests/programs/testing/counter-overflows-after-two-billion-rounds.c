// args: --engine testing
int main(void) {
    int ticks = 0;
    unsigned rounds = 0;
    while (rounds < 4000000000u) {
        ticks++; // violated: overflow // says: is 2147483648
        rounds++;
    }
}
