#pragma once
#include <bits/size.h>
#include <bits/wchar.h>
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#ifdef __LP64__
typedef struct { _Alignas(16) long long __integer; long double __real_number; } max_align_t;
#else
typedef struct { _Alignas(16) char __bytes[48]; } max_align_t;
#endif
#define offsetof(type, member) __builtin_offsetof(type, member)
