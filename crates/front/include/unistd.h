#pragma once
#include <bits/size.h>
#include <bits/offsets.h>
typedef int pid_t;
typedef unsigned uid_t;
typedef unsigned useconds_t;
typedef __INTPTR_TYPE__ intptr_t;
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
extern char *optarg;
extern int optind;
int getopt(int, char *const *, const char *);
ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
int close(int);
off_t lseek(int, off_t, int);
int pipe(int *);
int dup(int);
int dup2(int, int);
int isatty(int);
int access(const char *, int);
int unlink(const char *);
int chdir(const char *);
char *getcwd(char *, size_t);
unsigned sleep(unsigned);
int usleep(useconds_t);
unsigned alarm(unsigned);
int pause(void);
pid_t fork(void);
pid_t vfork(void);
pid_t getpid(void);
pid_t getppid(void);
uid_t getuid(void);
long sysconf(int);
void *sbrk(intptr_t);
int execl(const char *, const char *, ...);
int execlp(const char *, const char *, ...);
int execv(const char *, char *const *);
int execvp(const char *, char *const *);
int execve(const char *, char *const *, char *const *);
_Noreturn void _exit(int);
