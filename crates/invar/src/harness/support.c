#include <stdarg.h>
#include <stdio.h>

/* Gives the next of a list of {value, how many times} each time that it is evaluated, and then 0. */
#define INVAR_NEXT(type, ...) ({ \
  static unsigned long long at, used; \
  struct { type value; unsigned long long count; } list[] = {__VA_ARGS__, {0, -1}}; \
  if (used++ == list[at].count) \
    at++, used = 1; \
  list[at].value; })

#define INVAR_PUT(base, offset, type, value) \
  __builtin_memcpy((char *)(base) + (offset), &(type){value}, sizeof(type))

static inline void invar_put_bits(void *base, size_t offset, int first, int count, long long value) {
  for (int bit = 0; bit < count; bit++) {
    unsigned char *byte = (unsigned char *)base + offset + (first + bit) / 8;
    *byte = (*byte & ~(1 << (first + bit) % 8)) | (value >> bit & 1) << (first + bit) % 8;
  }
}

static inline void invar_fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  __builtin_abort();
}

const char *__asan_default_options(void) {
  return "detect_stack_use_after_return=1:allocator_may_return_null=1:handle_abort=1";
}

const char *__ubsan_default_options(void) {
  return "halt_on_error=1";
}
