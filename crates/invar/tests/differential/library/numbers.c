/* Random numbers, and conversions of random text. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int by_last_digit(const void *left, const void *right) {
    return *(const int *)left % 10 - *(const int *)right % 10;
}

int main(void) {
    printf("%d\n", rand());
    for (unsigned seed = 0; seed < 4; seed++) srand(seed * 0x50000000), printf("%d %ld\n", rand(), random());

    for (int round = 0; round < 600; round++) {
        static const char alphabet[] = "0000112345678999 -+xXaZ";
        char text[24] = "", *end = text;
        for (int length = rand() % 23; length-- > 0;) text[length] = alphabet[rand() % (length < 3 ? 23 : 16)];
        int base = (int[]){0, 2, 8, 10, 16, 36}[rand() % 6];
        errno = 0;
        printf("'%s' %d: %ld", text, base, strtol(text, &end, base));
        printf(" %d %d", (int)(end - text), errno);
        printf(" %lu %lld %llu %d\n", strtoul(text, 0, base), strtoll(text, 0, base), strtoull(text, 0, base), atoi(text));

        int whole = rand() % 1000, fraction = rand(), exponent = rand() % 20 - 10;
        sprintf(text, "%d.%de%d", whole, fraction, exponent);
        printf("%s %a %a %La\n", text, strtof(text, 0), atof(text), strtold(text, 0));
    }

    int values[50];
    for (int i = 0; i < 50; i++) values[i] = rand() % 1000;
    qsort(values, 50, sizeof values[0], by_last_digit);
    for (int i = 0; i < 50; i++) printf("%d ", values[i]);
    for (int key = 0; key < 10; key++) {
        int *found = bsearch(&key, values, 50, sizeof key, by_last_digit);
        printf("%d ", found ? (int)(found - values) : -1);
    }
}
