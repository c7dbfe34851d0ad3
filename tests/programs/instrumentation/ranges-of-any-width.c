// args: --instrument ranges
int main(void) {
    __int128 percent = (__int128)1 << 64; // violated: monitor
    return percent == 0;
}
