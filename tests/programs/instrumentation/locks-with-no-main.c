// args: --instrument locks
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void acquire(void) { pthread_mutex_lock(&lock); }
void release(void) { pthread_mutex_unlock(&lock); }

void balanced(void) {
    acquire();
    release();
}

int forgetful(int fails) {
    acquire();
    if (fails) return -1; // violated: monitor
    release();
    return 0;
}

void eager(void) {
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&lock); // violated: monitor // says: released already
}
