/* No real file is opened. All files take their bytes from one list, and what is written is dropped. */
static __PTRDIFF_TYPE__ invar_read(void *cookie, char *to, size_t size) {
  int byte = invar_file_byte();
  return byte == EOF ? 0 : (*to = byte, 1);
}

static __PTRDIFF_TYPE__ invar_write(void *cookie, const char *from, size_t size) {
  return size;
}

static int invar_seek(void *cookie, long long *offset, int whence) {
  return 0;
}

struct invar_functions { void *read, *write, *seek, *close; };
FILE *invar_open(void *, const char *, struct invar_functions) __asm__("fopencookie");
int *__errno_location(void);

FILE *tmpfile(void) {
  int error = invar_open_error();
  if (error != 0)
    return *__errno_location() = error, NULL;
  return invar_open(NULL, "r+", (struct invar_functions){invar_read, invar_write, invar_seek});
}

FILE *fopen(const char *path, const char *mode) {
  return tmpfile();
}
