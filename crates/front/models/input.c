#include "stream.h"

#define GIVE_BYTE(source) \
    if (__invar_stdin_state == NEXT_IS_END) return EOF; \
    int c = __invar_stdin_state == NEXT_IS_HELD ? __invar_stdin_held : __invar_input(source, EOF, 255); \
    ASSUME_POSSIBLE(c); \
    __invar_stdin_state = c == EOF ? NEXT_IS_END : NEXT_IS_ANY; \
    return c

int getchar(void) {
    GIVE_BYTE("stdin");
}

/* A function reads between `BEGIN` and `END`, which passes its result on. */
#ifdef __INVAR_FILES__
static int next_byte(FILE *stream) {
    if (stream == STDIN) return getchar();
    GIVE_BYTE("file-byte");
}
#define BEGIN(stream) __invar_exchange_stream(stream)
#define END(stream, result) (__invar_exchange_stream(stream), result)
#define NEXT_BYTE(stream) next_byte(stream)
#else
#define BEGIN(stream) __invar_expect_stdin(stream)
#define END(stream, result) (result)
#define NEXT_BYTE(stream) getchar()
#endif

int fgetc(FILE *stream) {
    BEGIN(stream);
    int c = NEXT_BYTE(stream);
    return END(stream, c);
}

int ungetc(int c, FILE *stream) {
    BEGIN(stream);
    if (c == EOF) return END(stream, EOF);
    if (__invar_stdin_state == NEXT_IS_HELD)
        __invar_unsupported("Invar cannot model pushing back more than one character");
    __invar_stdin_state = NEXT_IS_HELD;
    __invar_stdin_held = c;
    return END(stream, (unsigned char)c);
}

char *fgets(char *line, int size, FILE *stream) {
    BEGIN(stream);
    if (size <= 0) return END(stream, NULL);
    int length = 0;
    while (length < size - 1) {
        int c = NEXT_BYTE(stream);
        if (c == EOF && length == 0) return END(stream, NULL);
        if (c == EOF) break;
        line[length++] = c;
        __invar_check_room(length + 1);
        if (c == '\n') break;
    }
    line[length] = 0;
    return END(stream, line);
}

char *gets(char *line) {
    size_t length = 0;
    for (int c; (c = getchar()) != '\n'; length++) {
        if (c == EOF && length == 0) return NULL;
        if (c == EOF) break;
        line[length] = c;
        __invar_check_room(length + 2);
    }
    line[length] = 0;
    return line;
}

void *realloc(void *, size_t);

/* A new buffer starts with glibc's 120 bytes. */
__PTRDIFF_TYPE__ getdelim(char **line, size_t *size, int delimiter, FILE *stream) {
    BEGIN(stream);
    if (line == NULL || size == NULL) return __invar_errno = EINVAL, END(stream, -1);
    if (*line == NULL || *size == 0) {
        *size = 120;
        if ((*line = malloc(120)) == NULL) return END(stream, -1);
    }
    size_t length = 0;
    for (int c; (c = NEXT_BYTE(stream)) != EOF;) {
        if (length + 2 > *size) {
            char *larger = realloc(*line, 2 * *size);
            if (larger == NULL) return END(stream, -1);
            *line = larger;
            *size *= 2;
        }
        (*line)[length++] = c;
        if (c == (unsigned char)delimiter) break;
    }
    if (length == 0) return END(stream, -1);
    (*line)[length] = 0;
    return END(stream, length & __PTRDIFF_MAX__);
}

__PTRDIFF_TYPE__ getline(char **line, size_t *size, FILE *stream) {
    return getdelim(line, size, '\n', stream);
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    BEGIN(stream);
    char *bytes = items;
    size_t total = size * count, i = 0;
    for (int c; i < total && (c = NEXT_BYTE(stream)) != EOF; i++) bytes[i] = c;
    return END(stream, size == 0 ? 0 : i / size);
}
