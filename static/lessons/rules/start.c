#include <pthread.h>

pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER;
int seats = 2;

int book(int wanted) {
    pthread_mutex_lock(&lock);
    if (wanted < 1 || wanted > seats) {
        // TODO
        return 0;
    }
    seats -= wanted;
    pthread_mutex_unlock(&lock);
    return 1;
}

int main(void) {
    book(3);
    book(1);
}
