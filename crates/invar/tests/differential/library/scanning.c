/* Every format against every text, and then standard input, which is this file. */
#include <stdio.h>
#include <string.h>

static const char *texts[] = {"", " ", "12 34", "-0x1f 017", "+", "1e3x", "99999999999 1", ".5.5", "-.e",
                              "abc def", "a]-b", "%7", "inf nan", "1,2", "1 ,2", "0x", "08", "1e+ 2"};

int main(void) {
    for (unsigned i = 0; i < sizeof texts / sizeof texts[0]; i++) {
        const char *text = texts[i], *integers[] = {"%d%d", "%i %i", "%x%o", "%2d%1u", "%d,%d", "%%%d", "%*s %n", "%*c%d%n"};
        for (unsigned j = 0; j < sizeof integers / sizeof integers[0]; j++) {
            int a = -5, b = -5, count = sscanf(text, integers[j], &a, &b);
            printf("'%s' %s: %d %d %d\n", text, integers[j], count, a, b);
        }
        const char *words[] = {"%s%s", "%2s%c", "%[a-c]%[^e]", "%[]a-] %[^\n]", " %c%2c"};
        for (unsigned j = 0; j < sizeof words / sizeof words[0]; j++) {
            char a[16] = "", b[16] = "";
            printf("'%s' %u: %d", text, j, sscanf(text, words[j], a, b));
            printf(" '%s' '%s'\n", a, b);
        }
        float narrow = -5;
        double wide = -5;
        int count = strstr(text, "0x") ? 0 : sscanf(text, "%f%lf", &narrow, &wide);
        printf("'%s': %d %a %a\n", text, count, narrow, wide);
    }

    char word[16], line[40];
    int number = 0;
    printf("%d", scanf("/* %15s", word));
    printf(" %s %d", word, scanf("%d", &number));
    printf(" %c %s", getchar(), fgets(line, sizeof line, stdin));
    char *long_line = NULL;
    size_t size = 0;
    printf("%d ", (int)getdelim(&long_line, &size, '}', stdin));
    printf("%s\n", long_line);
    while (scanf("%*[^0-9]%d", &number) == 1) printf("%d ", number);
    printf("%d %d\n", feof(stdin) != 0, getchar());
}
