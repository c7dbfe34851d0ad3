#include <assert.h>
#include <ctype.h>
#include <string.h>

int main(void) {
    int order = strcmp("a", "b"), digit = isdigit('7');
    assert(order < 0 && digit != 0);
    assert(order == -1); // violated: assertion
    assert(digit == 1); // violated: assertion
}
