// args: --engine testing --no-check uninitialized
#include <assert.h>

struct pair { unsigned char first, second; };

int main(void) {
    struct pair a, b, c;
    b = a;
    c = b;
    assert(c.first == a.first);
    assert(b.second != 200); // violated: assertion
}
