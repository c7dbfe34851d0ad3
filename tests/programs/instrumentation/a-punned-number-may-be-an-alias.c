// args: --instrument numbers-as-pointers.json
void claim(const void *), poke(const void *);

int main(void) {
    union { unsigned long number; const void *device; } first = {0x40}, second = {0x40};
    claim(first.device);
    poke(second.device); // violated: monitor // says: it is taken
    return 0;
}
