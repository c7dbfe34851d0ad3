// args: --instrument locks
#include <pthread.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void release(void) { pthread_mutex_unlock(&lock); }

int main(void) {
    pthread_mutex_lock(&lock);
    atexit(release);
    if (__VERIFIER_nondet_int()) exit(1);
    if (__VERIFIER_nondet_int()) _Exit(1); // violated: monitor
    return 0;
}
