#include "model.h"

#ifdef __INVAR_RUN__

/* glibc's additive generator, of degree 31 and separation 3. */
extern unsigned __invar_random_state[31], __invar_random_rear;
extern _Bool __invar_is_seeded;
unsigned __invar_random_state[31] = {0};
unsigned __invar_random_rear = 0;
_Bool __invar_is_seeded = 0;

static int advance(void) {
    unsigned rear = __invar_random_rear;
    __invar_random_rear = (rear + 1) % 31;
    return (__invar_random_state[(rear + 3) % 31] += __invar_random_state[rear]) >> 1;
}

void srand(unsigned seed) {
    if (seed == 0) seed = 1;
    __invar_random_state[0] = seed;
    long long word = seed > INT_MAX ? seed - 0x100000000 : seed;
    for (unsigned i = 1; i < 31; i++) {
        word = 16807 * (word % 127773) - 2836 * (word / 127773);
        if (word < 0) word += INT_MAX;
        __invar_random_state[i] = word;
    }
    __invar_random_rear = 0;
    __invar_is_seeded = 1;
    for (unsigned i = 0; i < 310; i++) advance();
}

int rand(void) {
    if (!__invar_is_seeded) srand(1);
    return advance();
}

#else

void srand(unsigned seed) {}

int rand(void) {
    return __invar_input("random", 0, INT_MAX);
}

#endif

long random(void) {
    return rand();
}
