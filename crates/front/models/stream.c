#include "stream.h"

const char __invar_input_file = 0;
const char __invar_output_file = 1;
const char __invar_error_file = 2;

extern FILE *const stdin, *const stdout, *const stderr;
FILE *const stdin = STDIN;
FILE *const stdout = STDOUT;
FILE *const stderr = STDERR;

/* Reading through the pointer first reports one that is null or dangling. */
static void refuse(FILE *stream) {
    char first = *(const char *)stream;
    __invar_unsupported("Invar cannot model this use of a stream, or a stream that comes from elsewhere");
}

#ifdef __INVAR_FILES__
#define IF_FILE(stream, statement) if (IS_FILE(stream)) { char first = *(const char *)stream; statement; }
#else
#define IF_FILE(stream, statement)
#endif

int __invar_output_sink(FILE *stream) {
    if (stream == STDOUT) return TO_STDOUT;
    IF_FILE(stream, if (((struct file *)stream)->can_write) return TO_STDERR);
    if (stream != STDERR) refuse(stream);
    return TO_STDERR;
}

void __invar_expect_stdin(FILE *stream) {
    if (stream != STDIN) refuse(stream);
}

int fileno(FILE *stream) {
    IF_FILE(stream, refuse(stream));
    return stream == STDIN ? 0 : __invar_output_sink(stream);
}

/* On standard input it does nothing, as in glibc when that is a terminal or a pipe. */
int fflush(FILE *stream) {
    IF_FILE(stream, return 0);
    if (stream != NULL) fileno(stream);
    return 0;
}

#define TELL_END(state) { \
    _Bool is_seen = state >= NEXT_IS_SEEN && state <= NEXT_IS_SPACE; \
    if (is_seen && __invar_input("environment", 0, 1)) state = NEXT_IS_END; \
    return state == NEXT_IS_END; }

int feof(FILE *stream) {
    IF_FILE(stream, TELL_END(((struct file *)stream)->state));
    if (fileno(stream) != 0) return 0;
    TELL_END(__invar_stdin_state);
}

int ferror(FILE *stream) {
    IF_FILE(stream, return 0);
    fileno(stream);
    return 0;
}

int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    ferror(stream);
    if (buffer != NULL) __invar_unsupported("Invar cannot model a stream that uses the program's own buffer");
    return mode >= 0 && mode <= 2 ? 0 : EOF;
}

void setbuf(FILE *stream, char *buffer) {
    setvbuf(stream, buffer, 0, 0);
}
