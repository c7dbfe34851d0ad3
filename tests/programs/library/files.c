#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

int main(void) {
    int way = __VERIFIER_nondet_int();
    FILE *file = fopen("data", "r");
    if (way == 0) fgetc(file); // violated: null-dereference
    if (file == NULL) return 1;
    ungetc('a', file);
    if (way == 1) assert(getchar() == 'a'); // violated: assertion
    assert(fgetc(file) == 'a');
    if (fgetc(file) == EOF) assert(feof(file) && fgetc(file) == EOF);
    if (way == 2) free(file); // violated: invalid-free
    if (way == 3) return 0;
    fclose(file);
    if (way == 4) fgetc(file); // violated: dangling
    if (way == 5) fclose(file); // violated: dangling
}
