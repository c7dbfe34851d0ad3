// args: --engine testing
#include <stdlib.h>
extern _Bool __VERIFIER_nondet_bool(void);

struct node { struct node *next; };

int main(void) {
    struct node *head = malloc(sizeof *head);
    if (!head) return 0;
    if (__VERIFIER_nondet_bool()) {
        head->next = malloc(sizeof *head); // violated: leak
        free(head);
        exit(0);
    }
    // Here the lost tail and the dangling access are one bug.
    head->next = malloc(sizeof *head);
    free(head);
    free(head->next); // violated: dangling
}
