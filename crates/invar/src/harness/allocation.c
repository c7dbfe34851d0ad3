/* The program's allocations fail in their turn. Those that the C library makes for itself do not. */
extern char __executable_start[], etext[];
#define INVAR_FAILS() ({ \
  char *caller = __builtin_return_address(0); \
  caller >= __executable_start && caller < etext && invar_next_fails(); })

#ifdef __SANITIZE_ADDRESS__
#define INVAR_REAL(name) __interceptor_##name
#else
#define INVAR_REAL(name) __libc_##name
#endif
void *INVAR_REAL(malloc)(size_t), *INVAR_REAL(calloc)(size_t, size_t), *INVAR_REAL(realloc)(void *, size_t);

__attribute__((no_sanitize("address"))) void *malloc(size_t size) {
  return INVAR_FAILS() ? NULL : INVAR_REAL(malloc)(size);
}

__attribute__((no_sanitize("address"))) void *calloc(size_t count, size_t size) {
  return INVAR_FAILS() ? NULL : INVAR_REAL(calloc)(count, size);
}

__attribute__((no_sanitize("address"))) void *realloc(void *old, size_t size) {
  return (size > 0 || !old) && INVAR_FAILS() ? NULL : INVAR_REAL(realloc)(old, size);
}

char *strdup(const char *text) {
  size_t size = __builtin_strlen(text) + 1;
  return INVAR_FAILS() ? NULL : __builtin_memcpy(INVAR_REAL(malloc)(size), text, size);
}
