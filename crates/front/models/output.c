#include "stream.h"

char *strerror(int);

int putchar(int c) {
    __invar_print('c', 0, 0, -1, c, TO_STDOUT, NULL, 0);
    return (unsigned char)c;
}

int fputc(int c, FILE *stream) {
    int sink = __invar_output_sink(stream);
    PRINT(sink, 'c', 0, 0, -1, c);
    return (unsigned char)c;
}

/* How many bytes `%s` prints of a string: all, or at most a precision that is not negative. */
int __invar_printed_length(const char *text, int precision) {
    int length = 0, most = precision < 0 ? INT_MAX : precision;
    while (length < most && text[length] != 0) length++;
    return length;
}

int puts(const char *text) {
    int length = __invar_printed_length(text, -1);
    __invar_print('s', 0, 0, length, text, TO_STDOUT, NULL, 0);
    __invar_print('c', 0, 0, -1, '\n', TO_STDOUT, NULL, 0);
    return length < INT_MAX ? length + 1 : INT_MAX;
}

int fputs(const char *text, FILE *stream) {
    int sink = __invar_output_sink(stream), length = __invar_printed_length(text, -1);
    PRINT(sink, 's', 0, 0, length, text);
    return 1;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    int sink = __invar_output_sink(stream);
    const char *bytes = items;
    size_t total = size * count;
    for (size_t i = 0; i < total; i++) {
        /* Padding may be written out, so a byte is copied and not read. */
        char byte;
        __invar_copy(&byte, &bytes[i], 1);
        PRINT(sink, 's', 0, 0, 1, &byte);
    }
    return total == 0 ? 0 : count;
}

void perror(const char *prefix) {
    if (prefix != NULL && prefix[0] != 0) {
        fputs(prefix, STDERR);
        __invar_print('s', 0, 0, 2, ": ", TO_STDERR, NULL, 0);
    }
#ifdef __INVAR_RUN__
    /* No check depends on the text, and not every number has one in the model. */
    fputs(strerror(__invar_errno), STDERR);
#endif
    __invar_print('c', 0, 0, -1, '\n', TO_STDERR, NULL, 0);
}
