// Sets one of the 32 bits of a word.
unsigned with_bit(unsigned word, int bit) {
    if (bit < 0 || bit > 32)
        return word;
    return word | 1u << bit;
}
