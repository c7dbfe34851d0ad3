// args: --instrument locks
#include <pthread.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int (*const actions[])(pthread_mutex_t *) = {pthread_mutex_lock, pthread_mutex_unlock};

int main(void) {
    actions[0](&lock);
    actions[1](&lock);
    if (__VERIFIER_nondet_int()) actions[1](&lock); // violated: monitor // says: not held
}
