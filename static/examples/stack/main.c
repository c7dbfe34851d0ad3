// Three files, linked as gcc links them.
#include <assert.h>
#include "stack.h"

int main(void) {
    struct stack s = {0};
    for (int i = 1; i <= 6; i++)
        push(&s, i * i);
    assert(pop(&s) == 16);
    assert(pop(&s) == 9);
    return 0;
}
