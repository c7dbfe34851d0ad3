// Builds a list of three, then frees it.
#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

int main(void) {
    struct node *head = NULL;
    for (int i = 1; i <= 3; i++) {
        struct node *p = malloc(sizeof *p);
        if (p == NULL)
            abort();
        p->value = 10 * i;
        p->next = head;
        head = p;
    }
    while (head != NULL) {
        free(head);
        head = head->next;
    }
    return 0;
}
