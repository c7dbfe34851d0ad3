/* Locks, in a program that has one thread. They keep their state where glibc does, so that its
 * static initialisers mean what they do there. */

#include "model.h"

#define EPERM 1
#define EBUSY 16
#define EDEADLK 35

/* A mutex starts with how often it is held. */
#define KIND(mutex) ((mutex)[sizeof(long) == 8 ? 4 : 3])
#define RECURSIVE 1
#define CHECKING 2
#define MUTEX_BYTES (sizeof(long) == 8 ? 40 : 24)

#ifdef __INVAR_RUN__
#define WAIT() __invar_unsupported("the program waits for ever for a lock that it holds itself")
#else
#define WAIT() \
    (__invar_assumption("there is one thread, so waiting for a lock that is held never ends"), __invar_assume(0))
#endif

int pthread_mutex_init(unsigned *mutex, const void *attributes) {
    if (attributes != NULL) __invar_unsupported("Invar cannot model the attributes of a mutex");
    __invar_fill(mutex, 0, MUTEX_BYTES);
    return 0;
}

int pthread_mutex_destroy(unsigned *mutex) {
    return *mutex == 0 ? 0 : EBUSY;
}

int pthread_mutex_trylock(unsigned *mutex) {
    unsigned held = *mutex;
    if (held == 0) *mutex = 1;
    else if (KIND(mutex) == RECURSIVE) *mutex = held + 1;
    else return EBUSY;
    return 0;
}

int pthread_mutex_lock(unsigned *mutex) {
    unsigned held = *mutex;
    if (held == 0) *mutex = 1;
    else if (KIND(mutex) == RECURSIVE) *mutex = held + 1;
    else if (KIND(mutex) == CHECKING) return EDEADLK;
    else WAIT();
    return 0;
}

int pthread_mutex_unlock(unsigned *mutex) {
    unsigned held = *mutex;
    if (held == 0) return KIND(mutex) == RECURSIVE || KIND(mutex) == CHECKING ? EPERM : 0;
    *mutex = held > 1 && KIND(mutex) == RECURSIVE ? held - 1 : 0;
    return 0;
}

/* C11's mutexes are the same, with results of their own. */
#define THREAD_BUSY 1
#define THREAD_ERROR 2

int mtx_init(unsigned *mutex, int type) {
    __invar_fill(mutex, 0, MUTEX_BYTES);
    KIND(mutex) = type & RECURSIVE;
    return 0;
}

void mtx_destroy(unsigned *mutex) {
    pthread_mutex_destroy(mutex);
}

int mtx_trylock(unsigned *mutex) {
    return pthread_mutex_trylock(mutex) == 0 ? 0 : THREAD_BUSY;
}

int mtx_lock(unsigned *mutex) {
    return pthread_mutex_lock(mutex) == 0 ? 0 : THREAD_ERROR;
}

int mtx_unlock(unsigned *mutex) {
    return pthread_mutex_unlock(mutex) == 0 ? 0 : THREAD_ERROR;
}

/* A lock for readers and a writer starts with the number of its readers, or with this. */
#define WRITER 0xffffffffu
#define RWLOCK_BYTES (sizeof(long) == 8 ? 56 : 32)

int pthread_rwlock_init(unsigned *lock, const void *attributes) {
    if (attributes != NULL) __invar_unsupported("Invar cannot model the attributes of a lock");
    __invar_fill(lock, 0, RWLOCK_BYTES);
    return 0;
}

int pthread_rwlock_destroy(unsigned *lock) {
    unsigned state = *lock;
    return 0;
}

int pthread_rwlock_tryrdlock(unsigned *lock) {
    unsigned state = *lock;
    if (state == WRITER) return EBUSY;
    *lock = state + 1;
    return 0;
}

int pthread_rwlock_rdlock(unsigned *lock) {
    return pthread_rwlock_tryrdlock(lock) == 0 ? 0 : EDEADLK;
}

int pthread_rwlock_trywrlock(unsigned *lock) {
    if (*lock != 0) return EBUSY;
    *lock = WRITER;
    return 0;
}

int pthread_rwlock_wrlock(unsigned *lock) {
    unsigned state = *lock;
    if (state == WRITER) return EDEADLK;
    if (state != 0) WAIT();
    *lock = WRITER;
    return 0;
}

int pthread_rwlock_unlock(unsigned *lock) {
    unsigned state = *lock;
    *lock = state == WRITER || state == 0 ? 0 : state - 1;
    return 0;
}
