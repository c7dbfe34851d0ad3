#include <assert.h>
#include <stdlib.h>

int main(void) {
    int sold = 0, left = 10;
    while (left > 0 && rand() % 4) {
        left--;
        sold++;
    }
    assert(sold + left == 10);
}
