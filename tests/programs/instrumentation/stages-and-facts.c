// args: --instrument memory.json
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

int main(void) {
    int *kept = malloc(sizeof(int));
    *kept = 1; // violated: monitor // says: this is null
    int *lost = malloc(sizeof(int));
    if (lost == NULL) abort();
    *lost = *kept;
    free(kept);
    int is_early = __VERIFIER_nondet_int();
    if (is_early) free(lost);
    int value = *lost; // violated: monitor // says: has been freed
    free(lost);
    return value;
}
