// args: --instrument locks
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

static void both(pthread_mutex_t *first, pthread_mutex_t *second) {
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(first);
    pthread_mutex_unlock(second);
}

int main(void) {
    while (__VERIFIER_nondet_int()) {
        int is_needed = __VERIFIER_nondet_int();
        if (is_needed) pthread_mutex_lock(&a);
        pthread_rwlock_rdlock(&table);
        pthread_rwlock_rdlock(&table);
        pthread_rwlock_unlock(&table);
        pthread_rwlock_unlock(&table);
        if (is_needed) pthread_mutex_unlock(&a);
        both(&a, &b);
        both(&b, &a);
    }
    mtx_t local;
    mtx_init(&local, mtx_plain);
    if (mtx_trylock(&local) == thrd_success) mtx_unlock(&local);
    mtx_destroy(&local);
    if (__VERIFIER_nondet_int()) exit(1);
    return 0;
}
