#pragma once
#include <assert.h>
#include <stddef.h>
_Noreturn void monitor_fail(const char *, ...);
#define monitor_assert(condition, ...) ((condition) ? (void)0 : monitor_fail(__VA_ARGS__))
#define monitor_unknown(reason) __invar_unsupported(reason)
#define monitor_same_block(first, second) __invar_same_block(first, second)
#define monitor_block_size(pointer) __invar_block_size(pointer)
