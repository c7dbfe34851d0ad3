#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int describe(char *to, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    va_end(arguments);
    return length;
}

int main(void) {
    char text[32];
    int count;
    assert(sprintf(text, "%-3d|%03x|%.2s|%c%%", 7, 255, "abc", 'z') == 13);
    assert(strcmp(text, "7  |0ff|ab|z%") == 0);
    assert(sprintf(text, "%*d|%hhd%n|%.1f", -2, 1, 257, &count, 0.25) == 8 && count == 4);
    assert(strcmp(text, "1 |1|0.2") == 0);
    assert(snprintf(text, 4, "%s-%d", "ab", 12) == 5 && strcmp(text, "ab-") == 0);
    assert(snprintf(NULL, 0, "%ld", -100L) == 4);
    assert(describe(text, 8, "%5.1f%s", 2.0, "abc") == 8 && strcmp(text, "  2.0ab") == 0);
}
