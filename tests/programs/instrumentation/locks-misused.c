// args: --instrument locks
#include <pthread.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

int main(void) {
    pthread_mutex_lock(&a);
    switch (__VERIFIER_nondet_int()) {
    case 0: pthread_mutex_lock(&a); break; // violated: monitor // says: `taken_on_line` is 10
    case 1: pthread_mutex_unlock(&b); break; // violated: monitor // says: this lock is not held
    case 2: pthread_mutex_destroy(&a); break; // violated: monitor
    case 3: exit(2); // violated: monitor // says: still held at the end
    case 4: return 1; // violated: monitor
    case 5: abort();
    case 6:
        if (pthread_mutex_trylock(&a) == 0) pthread_mutex_unlock(&b);
        break;
    case 7:
        pthread_rwlock_rdlock(&table);
        pthread_rwlock_wrlock(&table); // violated: monitor
    }
    pthread_mutex_unlock(&a);
}
