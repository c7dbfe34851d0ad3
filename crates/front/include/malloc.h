#pragma once
#include <bits/size.h>
void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void free(void *);
void *memalign(size_t, size_t);
size_t malloc_usable_size(void *);
