#include <assert.h>
#include <stdlib.h>

void echo(int sent) {
    int *box = malloc(sizeof *box);
    if (box == NULL)
        return;
    *box = sent;
    free(box); // TODO
    int received = *box; // TODO
    assert(received == sent);
}
