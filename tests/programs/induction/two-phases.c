// Each side of the loop's condition has an equation of its own.
// args: --engine induction
#include <assert.h>
int main(void) {
    int x = 0, y = 500000;
    while (x < 1000000) {
        if (x >= 500000) y++;
        x++;
    }
    assert(y == 1000000);
}
