// args: --instrument locks
#include <pthread.h>
#include <stdlib.h>

struct account { int balance; pthread_mutex_t lock; };

int main(void) {
    pthread_mutex_t forks[5];
    for (int i = 0; i < 5; i++) pthread_mutex_init(&forks[i], NULL);
    for (int i = 0; i < 5; i++) pthread_mutex_lock(&forks[i]);
    for (int i = 0; i < 5; i++) pthread_mutex_unlock(&forks[i]);

    struct account *account = malloc(sizeof *account);
    if (account == NULL) return 1;
    pthread_mutex_init(&account->lock, NULL);
    pthread_mutex_lock(&account->lock);
    account->balance = 0;
    pthread_mutex_unlock(&account->lock);
    pthread_mutex_destroy(&account->lock);
    free(account);
}
