#pragma once
typedef unsigned mode_t;
#define O_RDONLY 00
#define O_WRONLY 01
#define O_RDWR 02
#define O_CREAT 0100
#define O_EXCL 0200
#define O_TRUNC 01000
#define O_APPEND 02000
#define O_NONBLOCK 04000
#define F_GETFL 3
#define F_SETFL 4
int open(const char *, int, ...);
int creat(const char *, mode_t);
int fcntl(int, int, ...);
