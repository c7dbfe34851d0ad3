// An assembler name that nothing else has changes nothing.
#include <assert.h>
int count __asm__("the_count") = 1;
int next(void) __asm__("next");
int next(void) { return ++count; }

int main(void) {
    assert(next() == 2);
}
