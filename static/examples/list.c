// Builds a list, then sums and frees it.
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
    int sum = 0;
    while (head != NULL) {
        struct node *first = head;
        head = first->next;
        free(first);
        sum += first->value;
    }
    return sum;
}
