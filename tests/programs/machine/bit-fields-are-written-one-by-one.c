// args: --engine testing
struct flags { unsigned ready : 1, count : 5, mode : 4; };

int main(void) {
    struct flags flags, copy;
    flags.ready = 1;
    flags.mode = 9;
    copy = flags;
    int sum = copy.ready + copy.mode;
    return sum + copy.count; // violated: uninitialized // says: `copy.count`
}
