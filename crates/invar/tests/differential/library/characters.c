/* The functions of <ctype.h>, and the tables that glibc's macros read. */
#include <stdio.h>

int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int);
int isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);
const unsigned short **__ctype_b_loc(void);
const int **__ctype_tolower_loc(void), **__ctype_toupper_loc(void);

int main(void) {
    int (*volatile functions[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower,
                                        isprint, ispunct, isspace, isupper, isxdigit, tolower, toupper};
    for (int c = -128; c < 256; c++) {
        for (int i = 0; i < 14; i++) printf("%d ", functions[i](c));
        printf("%d %d %d\n", (*__ctype_b_loc())[c], (*__ctype_tolower_loc())[c], (*__ctype_toupper_loc())[c]);
    }
}
