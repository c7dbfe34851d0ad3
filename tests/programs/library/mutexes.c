#include <assert.h>
#include <errno.h>
#include <pthread.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int main(void) {
    pthread_mutex_t unset;
    if (__VERIFIER_nondet_int()) pthread_mutex_lock(&unset); // violated: uninitialized
    assert(pthread_mutex_lock(&lock) == 0);
    assert(pthread_mutex_trylock(&lock) == EBUSY);
    pthread_mutex_unlock(&lock);
    assert(pthread_mutex_trylock(&lock) == 0);
    pthread_mutex_lock(&lock);
    assert(0); // never reached
}
