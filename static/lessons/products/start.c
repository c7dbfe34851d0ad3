#include <assert.h>

int main(void) {
    int minute = 0;
    while (minute < 50)
        minute += 15;
    assert(minute == 60);
}
