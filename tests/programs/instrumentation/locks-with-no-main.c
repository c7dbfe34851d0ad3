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

void fresh(void) {
    pthread_mutex_t own;
    pthread_mutex_init(&own, NULL);
    pthread_mutex_unlock(&own); // violated: monitor // says: is new
}

// Its caller may be reading too.
void stop_reading(void) {
    static pthread_rwlock_t shared;
    pthread_rwlock_rdlock(&shared);
    pthread_rwlock_unlock(&shared);
    pthread_rwlock_unlock(&shared);
}

void eager(void) {
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&lock); // violated: monitor // says: released already
}
