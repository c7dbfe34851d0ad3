// args: --instrument locks
#include <pthread.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int counter;

/*@ assigns lock, counter; ensures counter == 0; */
void reset(void) {
    pthread_mutex_lock(&lock); // violated: monitor
    counter = 0;
    pthread_mutex_unlock(&lock);
}

int main(void) {
    reset();
    pthread_mutex_lock(&lock);
    if (__VERIFIER_nondet_int() == 123456789) reset();
    pthread_mutex_unlock(&lock);
}
