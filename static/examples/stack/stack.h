#ifndef STACK_H
#define STACK_H

#define CAPACITY 4

struct stack {
    int items[CAPACITY];
    int size;
};

// Does nothing if the stack is full.
void push(struct stack *s, int item);
int pop(struct stack *s);

#endif
