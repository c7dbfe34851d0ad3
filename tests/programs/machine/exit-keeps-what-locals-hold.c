// args: --engine testing
#include <stdlib.h>

struct node { struct node *next; };

static void stop(struct node *first, int depth) {
    struct node *second = malloc(sizeof *second);
    if (second) second->next = first;
    if (depth == 0) exit(0);
    stop(NULL, depth - 1);
}

int main(void) {
    stop(malloc(sizeof(struct node)), 2);
}
