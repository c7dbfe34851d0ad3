#pragma once
typedef int pid_t;
#define WNOHANG 1
#define WEXITSTATUS(status) (((status) & 0xff00) >> 8)
#define WTERMSIG(status) ((status) & 0x7f)
#define WIFEXITED(status) (WTERMSIG(status) == 0)
pid_t wait(int *);
pid_t waitpid(pid_t, int *, int);
