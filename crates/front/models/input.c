#include "stream.h"

int getchar(void) {
    if (__invar_stdin_state == NEXT_IS_END) return EOF;
    int c = __invar_stdin_state == NEXT_IS_HELD ? __invar_stdin_held : __invar_input("stdin", EOF, 255);
    ASSUME_POSSIBLE(c);
    __invar_stdin_state = c == EOF ? NEXT_IS_END : NEXT_IS_ANY;
    return c;
}

int fgetc(FILE *stream) {
    __invar_expect_stdin(stream);
    return getchar();
}

int ungetc(int c, FILE *stream) {
    __invar_expect_stdin(stream);
    if (c == EOF) return EOF;
    if (__invar_stdin_state == NEXT_IS_HELD)
        __invar_unsupported("Invar cannot model pushing back more than one character");
    __invar_stdin_state = NEXT_IS_HELD;
    return __invar_stdin_held = c;
}

char *fgets(char *line, int size, FILE *stream) {
    __invar_expect_stdin(stream);
    if (size <= 0) return NULL;
    int length = 0;
    while (length < size - 1) {
        int c = getchar();
        if (c == EOF && length == 0) return NULL;
        if (c == EOF) break;
        line[length++] = c;
        __invar_check_room(length + 1);
        if (c == '\n') break;
    }
    line[length] = 0;
    return line;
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
    __invar_expect_stdin(stream);
    if (line == NULL || size == NULL) return __invar_errno = EINVAL, -1;
    if (*line == NULL || *size == 0) {
        *size = 120;
        if ((*line = malloc(120)) == NULL) return -1;
    }
    size_t length = 0;
    for (int c; (c = getchar()) != EOF;) {
        if (length + 2 > *size) {
            char *larger = realloc(*line, 2 * *size);
            if (larger == NULL) return -1;
            *line = larger;
            *size *= 2;
        }
        (*line)[length++] = c;
        if (c == (unsigned char)delimiter) break;
    }
    if (length == 0) return -1;
    (*line)[length] = 0;
    return length & __PTRDIFF_MAX__;
}

__PTRDIFF_TYPE__ getline(char **line, size_t *size, FILE *stream) {
    return getdelim(line, size, '\n', stream);
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    __invar_expect_stdin(stream);
    char *bytes = items;
    size_t total = size * count, i = 0;
    for (int c; i < total && (c = getchar()) != EOF; i++) bytes[i] = c;
    return size == 0 ? 0 : i / size;
}
