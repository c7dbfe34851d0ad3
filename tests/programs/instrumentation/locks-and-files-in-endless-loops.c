// args: --instrument locks --instrument files
#include <pthread.h>
#include <stdio.h>
unsigned __VERIFIER_nondet_uint(void);

struct queue { int length; pthread_mutex_t lock; };
static struct queue queues[4];

/*@ requires \valid(queue); */
void push(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
    if (queue->length < 10) queue->length++;
    pthread_mutex_unlock(&queue->lock);
}

int main(void) {
    while (__VERIFIER_nondet_uint()) {
        push(&queues[__VERIFIER_nondet_uint() % 4]);
        FILE *log = fopen("log", "a");
        if (log == NULL) continue;
        fputs("pushed\n", log);
        fclose(log);
    }
}
