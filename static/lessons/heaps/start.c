#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; };

int main(void) {
    struct node *head = NULL, *cell;
    while (getchar() != EOF) {
        cell = malloc(sizeof *cell);
        if (cell == NULL)
            break;
        cell->next = head;
        head = cell;
    }
    while (head != NULL) {
        cell = head;
        head = cell->next;
        // TODO
    }
}
