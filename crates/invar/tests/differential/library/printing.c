/* Each format is printed once as a literal and once through a variable, to each kind of sink. */
#include <inttypes.h>
#include <stdio.h>

static char text[64];
static const char *format;

#define SHOW(literal, ...) \
    format = literal "|\n"; \
    printf("%d\n", printf(literal "|\n", __VA_ARGS__)); \
    printf("%d\n", fprintf(stdout, format, __VA_ARGS__)); \
    printf("%d\n", snprintf(text, 9, literal, __VA_ARGS__)), puts(text); \
    printf("%d\n", snprintf(text, 5, format, __VA_ARGS__)), puts(text)

int main(void) {
    SHOW("%d %+i % d %05d %-5d|%.3d %.0d", -1, 2, 3, -4, 5, 6, 0);
    SHOW("%hhd %hu %ld %llu %zu %jd %" PRIx64, 200, -1, -7L, -1ULL, sizeof(int), INTMAX_MIN, UINT64_MAX);
    SHOW("%#x %#o %X %#.0o %*d|%-*.*d|%.*d", 255, 8, 0xabcu, 0, -4, 1, 5, 3, 2, -1, 0);
    SHOW("%c%3c%-3c|%%|%s %5s %-5.2s|%.*s", 'a', 'b', 256 + 'c', "one", "two", "three", 0, "none");
    SHOW("%f %.0f %8.3lf %e %G %#g %Lf", 0.1, 2.5, -3.14159, 12345.678, 1e-10, 1.0, 0.3L);
    printf("%d %x\n", sizeof text, -1L);
    FILE *either = stdout;
    fprintf(either, "%s %d\n", "either", 1);
    printf("%d %d %d\n", putchar('x'), fputc('y', either), (int)fwrite("abcd", 2, 2, either));
    printf("%d\n", puts("line"));
}
