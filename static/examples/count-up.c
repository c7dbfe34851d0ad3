// The first loop of every course on program
// analysis. Watch it in the Steps tab.
#include <assert.h>

int main(void) {
    int i = 0;
    while (i < 100) {
        i = i + 1;
    }
    assert(i == 100);
    return 0;
}
