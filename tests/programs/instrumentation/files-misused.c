// args: --instrument files
#include <stdio.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
int fseeko(FILE *, long, int), putc_unlocked(int, FILE *);

int main(void) {
    FILE *file = fopen("data", "w+");
    int way = __VERIFIER_nondet_int();
    if (way == 0) fputc('x', file); // violated: monitor // says: opening it may have failed
    if (file == NULL) return 1;
    if (way == 1) exit(0); // violated: monitor // says: still open
    if (getc(file) == '#') return 2; // violated: monitor
    fclose(file);
    if (way == 2) fclose(file); // violated: monitor // says: closed when it is not open
    if (way == 3) fprintf(file, "%d", way); // violated: monitor // says: used when it is not open
    if (way == 4) fwrite("ab", 1, 2, file); // violated: monitor
    if (way == 5) fseeko(file, 0, SEEK_SET); // violated: monitor
    if (way == 6) putc_unlocked('x', file); // violated: monitor
    return 0;
}
