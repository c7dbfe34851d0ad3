#include <stdio.h>
#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

/* Keeps the list in ascending order. */
struct node *insert(struct node *head, int value) {
    struct node *cell = malloc(sizeof *cell);
    if (cell == NULL) {
        exit(EXIT_FAILURE);
    }
    struct node **link = &head;
    while (*link != NULL && (*link)->value < value) {
        link = &(*link)->next;
    }
    cell->value = value;
    cell->next = *link;
    *link = cell;
    return head;
}

long total(const struct node *head) {
    long sum = 0;
    for (; head != NULL; head = head->next) {
        sum += head->value;
    }
    return sum;
}

void release(struct node *head) {
    while (head != NULL) {
        struct node *next = head->next;
        free(head);
        head = next;
    }
}

int main(void) {
    struct node *head = NULL;
    int value;
    for (int i = 0; i < 5 && scanf("%d", &value) == 1; i++) {
        head = insert(head, value);
    }
    printf("The sum is %ld\n", total(head));
    release(head);
    return 0;
}
