#include <assert.h>
#include <stdlib.h>

void echo(int sent) {
    int *box = malloc(sizeof *box);
    if (box == NULL)
        return;
    *box = sent;
    int received = *box;
    free(box);
    assert(received == sent);
}
