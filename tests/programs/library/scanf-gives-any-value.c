#include <assert.h>
#include <stdio.h>

int main(void) {
    int number, short_number;
    char word[4];
    assert(scanf("%d %2d", &number, &short_number) == 2);
    assert(short_number >= -9 && short_number <= 99);
    assert(number != 12345); // violated: assertion
    scanf("%3s", word);
    scanf("%s", word); // violated: bounds
}
