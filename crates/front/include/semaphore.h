#pragma once
typedef union { char __bytes[sizeof(long) == 8 ? 32 : 16]; long __alignment; } sem_t;
int sem_init(sem_t *, int, unsigned);
int sem_destroy(sem_t *);
int sem_wait(sem_t *);
int sem_trywait(sem_t *);
int sem_post(sem_t *);
