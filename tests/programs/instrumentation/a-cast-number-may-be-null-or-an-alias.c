// args: --instrument numbers-as-pointers.json
int __VERIFIER_nondet_int(void);
void claim(const void *), poke(const void *);

int main(void) {
    const char *first = (char *)0x40, *second = (char *)0x40;
    claim(first);
    if (__VERIFIER_nondet_int()) poke(second); // violated: monitor // says: it is taken
    poke(second - 0x40); // violated: monitor // says: it is null
    return 0;
}
