// Builds a list of any length, and frees it.
#include <stdio.h>
#include <stdlib.h>

struct node { int value; struct node *next; };

int main(void) {
    struct node *head = NULL;
    while (getchar() != EOF) {
        struct node *cell = malloc(sizeof *cell);
        if (cell == NULL)
            break;
        cell->value = 1;
        cell->next = head;
        head = cell;
    }
    while (head != NULL) {
        struct node *rest = head->next;
        free(head);
        head = rest;
    }
    return 0;
}
