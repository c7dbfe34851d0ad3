#include "model.h"

#define IN(c, least, greatest) (c >= least && c <= greatest)

/* glibc looks `c` up in a table that also covers the negative values of a `char`. */
static int classify(int c, _Bool holds, int bit) {
    __invar_check("bounds", IN(c, -128, 255), "the argument is neither a character nor `EOF`");
    return holds ? MAGNITUDE(bit) : 0;
}

int isalnum(int c) {
    return classify(c, IN(c, '0', '9') || IN(c, 'A', 'Z') || IN(c, 'a', 'z'), 0x8);
}

int isalpha(int c) {
    return classify(c, IN(c, 'A', 'Z') || IN(c, 'a', 'z'), 0x400);
}

int isblank(int c) {
    return classify(c, c == ' ' || c == '\t', 0x1);
}

int iscntrl(int c) {
    return classify(c, IN(c, 0, 31) || c == 127, 0x2);
}

int isdigit(int c) {
    return classify(c, IN(c, '0', '9'), 0x800);
}

int isgraph(int c) {
    return classify(c, IN(c, '!', '~'), 0x8000);
}

int islower(int c) {
    return classify(c, IN(c, 'a', 'z'), 0x200);
}

int isprint(int c) {
    return classify(c, IN(c, ' ', '~'), 0x4000);
}

int ispunct(int c) {
    return classify(c, IN(c, '!', '/') || IN(c, ':', '@') || IN(c, '[', '`') || IN(c, '{', '~'), 0x4);
}

int isspace(int c) {
    return classify(c, IS_SPACE(c), 0x2000);
}

int isupper(int c) {
    return classify(c, IN(c, 'A', 'Z'), 0x100);
}

int isxdigit(int c) {
    return classify(c, IN(c, '0', '9') || IN(c, 'A', 'F') || IN(c, 'a', 'f'), 0x1000);
}

int isascii(int c) {
    return IN(c, 0, 127);
}

int toascii(int c) {
    return c & 127;
}

/* glibc's tables give a negative `char` back as an `unsigned char`. */
int tolower(int c) {
    return IN(c, 'A', 'Z') ? c + 32 : IN(c, -128, -2) ? c + 256 : c;
}

int toupper(int c) {
    return IN(c, 'a', 'z') ? c - 32 : IN(c, -128, -2) ? c + 256 : c;
}
