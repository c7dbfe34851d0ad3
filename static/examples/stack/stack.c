#include "stack.h"

void push(struct stack *s, int item) {
    if (s->size < CAPACITY)
        s->items[s->size++] = item;
}

int pop(struct stack *s) {
    return s->items[--s->size];
}
