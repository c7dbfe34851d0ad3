// The last byte is zero, whatever the length and the other bytes.
// args: --engine induction --property valid-memsafety
#include <assert.h>
#include <alloca.h>

int main(void) {
    int size = __VERIFIER_nondet_int();
    if (size < 1) return 0;
    char *text = alloca(size), *next = text;
    text[size - 1] = 0;
    while (*next) next++;
    return next - text;
}
