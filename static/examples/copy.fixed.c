// By the rules in files.json, each file gets closed.
#include <stdio.h>

int main(void) {
    FILE *from = fopen("in.txt", "r");
    if (from == NULL)
        return 1;
    FILE *to = fopen("out.txt", "w");
    if (to == NULL) {
        fclose(from);
        return 1;
    }
    for (int c; (c = fgetc(from)) != EOF;)
        fputc(c, to);
    fclose(from);
    fclose(to);
    return 0;
}
