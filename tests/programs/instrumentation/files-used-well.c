// args: --instrument files
#include <stdio.h>

static int first_number(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return -1;
    int number, last = 0;
    while (fscanf(file, "%d", &number) == 1) last = number;
    fclose(file);
    return last;
}

int main(void) {
    FILE *log = fopen("log", "a+");
    if (log == NULL) {
        fputs("no log\n", stderr);
        return 1;
    }
    fprintf(log, "%d\n", first_number("numbers"));
    fflush(log);
    rewind(log);
    char line[16];
    while (fgets(line, sizeof line, log) != NULL) putchar(line[0]);
    if (!feof(log)) putc('?', stdout);
    return fclose(log);
}
