#include <assert.h>
#include <stdlib.h>

int steps;

void first(void) {
    assert(steps == 1);
    assert(steps == 2); // violated: assertion
}

void second(void) {
    steps++;
}

int main(void) {
    atexit(first);
    atexit(second);
    if (rand() % 2) exit(0);
}
