// The rules in locks.json say how to use a lock.
#include <pthread.h>
#include <stdio.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int balance = 100;

int withdraw(int amount) {
    pthread_mutex_lock(&lock);
    if (amount < 0 || amount > balance) {
        pthread_mutex_unlock(&lock);
        return -1;
    }
    balance -= amount;
    pthread_mutex_unlock(&lock);
    return 0;
}

int main(void) {
    int amount;
    scanf("%d", &amount);
    withdraw(amount);
    withdraw(0);
    return 0;
}
