#include <assert.h>

// January is month 1.
int days_in(int month) {
    int days[12] = {31, 28, 31, 30, 31, 30,
                    31, 31, 30, 31, 30, 31};
    if (month < 1 || month > 12)
        return 0;
    int count = days[month]; // TODO

    // The rule of the knuckles.
    int extra = (month + month / 8) % 2;
    if (month == 2)
        extra = -2;
    assert(count == 30 + extra);
    return count;
}
