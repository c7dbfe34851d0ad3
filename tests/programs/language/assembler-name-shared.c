// The linker makes `other` and `count` one variable, so the assertion must not be proved.
#include <assert.h>
int count = 1;
extern int other __asm__("count"); // unknown // says: assembler name `count`

int main(void) {
    other = 2;
    assert(count == 1); // unknown
}
