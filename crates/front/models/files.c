/* Opening and closing files, and moving in them. */

#include "stream.h"

#define GREATEST_ERRNO 133

/* An invalid stream is reported as such, and a standard one cannot be modelled here. */
static struct file *file_of(FILE *stream) {
    char first = *(const char *)stream;
    if (!IS_FILE(stream))
        __invar_unsupported("Invar can model this only for a file that the program has opened with `fopen`");
    return (struct file *)stream;
}

static FILE *open_file(_Bool can_read, _Bool can_write) {
#ifdef __INVAR_RUN__
    __invar_unsupported("a run has no files, only `stdin`, `stdout` and `stderr`");
#endif
    __invar_assumption("a file may give any bytes each time that it is read, and reading, writing and closing it never fail");
    int error = __invar_input("opening", 0, GREATEST_ERRNO);
    if (error != 0) return __invar_errno = error, NULL;
    struct file *file = (struct file *)((char *)__invar_allocate_kept(FILE_BYTES) + FILE_OFFSET);
    file->can_read = can_read;
    file->can_write = can_write;
    file->state = NEXT_IS_ANY;
    file->held = 0;
    return (FILE *)file;
}

FILE *fopen(const char *path, const char *mode) {
    strlen(path);
    char use = mode[0];
    if (use != 'r' && use != 'w' && use != 'a') return __invar_errno = EINVAL, NULL;
    _Bool is_both = mode[1] == '+' || (mode[1] != 0 && mode[2] == '+');
    return open_file(use == 'r' || is_both, use != 'r' || is_both);
}

FILE *tmpfile(void) {
    return open_file(1, 1);
}

int fclose(FILE *stream) {
    __invar_free((char *)file_of(stream) - FILE_OFFSET);
    return 0;
}

void rewind(FILE *stream) {
    file_of(stream)->state = NEXT_IS_ANY;
}

int fseek(FILE *stream, long offset, int whence) {
    struct file *file = file_of(stream);
    if (__invar_input("environment", 0, 1) != 0) return __invar_errno = EINVAL, -1;
    file->state = NEXT_IS_ANY;
    return 0;
}

long ftell(FILE *stream) {
    file_of(stream);
    return __invar_input("environment", -1L, __LONG_MAX__);
}

void clearerr(FILE *stream) {
    struct file *file = file_of(stream);
    if (file->state == NEXT_IS_END) file->state = NEXT_IS_ANY;
}

/* The models that read keep what they know of the next byte in one place, which is standard input's.
 * A file takes that place for the time of one call: this changes the two over, and back again. */
void __invar_exchange_stream(FILE *stream) {
    if (stream == STDIN) return;
    struct file *file = file_of(stream);
    if (!file->can_read) __invar_unsupported("Invar cannot model reading a file that is open only for writing");
    unsigned char state = file->state, held = file->held;
    file->state = __invar_stdin_state;
    file->held = __invar_stdin_held;
    __invar_stdin_state = state;
    __invar_stdin_held = held;
}
