#include <assert.h>
#include <string.h>

int main(void) {
    char text[12];
    assert(strcpy(text, "ab") == text && strlen(text) == 2);
    assert(strcat(text, "cd") == text && strcmp(text, "abcd") == 0);
    assert(strncat(text, "efgh", 2) == text && !strcmp(text, "abcdef"));
    assert(stpcpy(text, "xyz") == text + 3);
    strncpy(text, "q", 4);
    assert(memcmp(text, "q\0\0\0ef", 7) == 0);
    strncpy(text, "longer", 2);
    assert(text[1] == 'o' && text[2] == 0 && strnlen("abc", 2) == 2);
    memset(text, 'a' + 256, 3);
    memmove(text + 1, text, 4);
    assert(strncmp(text, "aaaa", 9) == 0);
    assert(strcmp("a", "b") < 0 && strcmp("\xe9", "z") > 0 && strcmp("ab", "a") > 0);
    assert(strcasecmp("Ab", "aB") == 0 && strncasecmp("Ax", "ay", 1) == 0);
}
