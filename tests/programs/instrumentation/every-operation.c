// args: --instrument operations.json
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void), roll_dice(void);

int budget = 20, secret;

static int half(int n) { // violated: monitor // says: `value` is 3
    return n / 2; // violated: monitor // says: `value` is 10
}

static int peek(void) {
    return secret; // violated: monitor // says: `line` is 13
}

static void fill(char *to, int is_all) {
    to[0] = 1;
    if (is_all) memset(to, 0, 8); // violated: monitor // says: `size` is 8
}

int main(void) {
    char bytes[8];
    fill(bytes, __VERIFIER_nondet_int());
    free(malloc(16));
    char *copy = strdup("0123456789");
    switch (__VERIFIER_nondet_int()) {
    case 0: half(3); break;
    case 1: half(20); break;
    case 2: half(18); break;
    case 3: roll_dice(); break; // violated: monitor
    case 4: peek(); break;
    case 5: free(malloc(9)); break; // violated: monitor // says: `in_use` is 21
    case 6: exit(secret + 10); // violated: monitor
    }
    free(copy);
    return secret;
}
