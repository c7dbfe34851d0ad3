// args: --engine testing --no-check leak
#include <stdlib.h>
#include <string.h>
extern unsigned char __VERIFIER_nondet_uchar(void);

static int *escape(void) {
    int local = 1, *address = &local;
    return address;
}

int main(void) {
    int primes[7] = {2, 3, 5}, blank[3], *none = NULL, *list = malloc(5 * sizeof *list), *gone = escape();
    char name[4], *text = "constant";
    int seven = 7;
    if (!list) return 0;
    switch (__VERIFIER_nondet_uchar()) {
    case 0: return primes[seven]; // violated: bounds // says: index 7 is past the end of `primes`, which has 7 elements
    case 1: return primes[2 - seven]; // violated: bounds // says: index -5 is before the start of `primes`
    case 2: return list[5]; // violated: bounds // says: index 5 is past the end of the block allocated on line 12, which has 5 elements
    case 3: strcpy(name, "four"); break; // violated: bounds // says: `strcpy` writes
    case 4: return *none; // violated: null-dereference // says: `none` is NULL
    case 5: free(list);
        return *list; // violated: dangling // says: `list` points to memory that was freed on line 22
    case 6: return *gone; // violated: dangling // says: `gone` points to `local`, whose lifetime has ended
    case 7: *text = 'C'; break; // violated: read-only // says: `text` points to a string literal
    case 8: free(list);
        free(list); break; // violated: invalid-free // says: `list` was already freed on line 26
    case 9: free(list + 1); break; // violated: invalid-free // says: 4 bytes past the start
    case 10: free(primes); break; // violated: invalid-free // says: `primes` did not come from `malloc`
    case 11: return blank[seven - 5]; // violated: uninitialized // says: `blank[2]` is read before it is given a value
    }
}
