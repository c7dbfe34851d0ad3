#include <assert.h>
#include <stdio.h>

int main(void) {
    int c = getchar();
    if (c == EOF) {
        assert(feof(stdin) && getchar() == EOF);
    } else {
        ungetc(c, stdin);
        assert(!feof(stdin) && getc(stdin) == c);
    }
}
