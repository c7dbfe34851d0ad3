#include <assert.h>
#include <stdio.h>

int main(void) {
    unsigned char number;
    char next;
    scanf("%hhu%c", &number, &next);
    assert(next != '5');
    assert(next != '\n'); // violated: assertion
}
