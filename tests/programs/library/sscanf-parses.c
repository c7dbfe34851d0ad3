#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    int day, month, taken;
    float price;
    char name[8];
    assert(sscanf("3/0x1c apple,1.25", "%d/%i %7[^,],%f%n", &day, &month, name, &price, &taken) == 4);
    assert(day == 3 && month == 28 && !strcmp(name, "apple") && price == 1.25 && taken == 17);
    assert(sscanf("12 x", "%1d%*d %d", &day, &month) == 1 && day == 1 && month == 28);
    assert(sscanf("  ", "%d", &day) == EOF && sscanf("x", "%d", &day) == 0);
}
