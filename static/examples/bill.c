// Splits a bill. Try the Run tab as well.
#include <stdio.h>

int main(void) {
    int cents, guests;
    scanf("%d %d", &cents, &guests);
    if (cents < 0 || guests < 0) {
        puts("That makes no sense.");
        return 1;
    }
    int share = cents / guests;
    printf("Each pays %d.%02d\n",
           share / 100, share % 100);
    return 0;
}
