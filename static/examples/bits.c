// Do two ways to count bits agree? A byte
// has so few values that Invar tries all.
#include <assert.h>

void compare(unsigned char byte) {
    int slow = 0, fast = 0;
    for (int i = 0; i < 8; i++)
        slow += (byte >> i) & 1;
    for (int x = byte; x != 0; x &= x - 1)
        fast++;
    assert(slow == fast);
}
