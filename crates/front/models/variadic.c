/* The functions that take a format and then any arguments. A call with a literal format is expanded
 * where it stands; these serve the others. They have a file of their own so that learning their
 * types does not cost reading the models that they call. */

typedef __SIZE_TYPE__ size_t;
typedef struct _IO_FILE FILE;
typedef __builtin_va_list va_list;

#define WITH_ARGUMENTS(last, call) \
    va_list arguments; \
    __builtin_va_start(arguments, last); \
    int result = call; \
    __builtin_va_end(arguments); \
    return result

int vprintf(const char *, va_list);
int vfprintf(FILE *, const char *, va_list);
int vsprintf(char *, const char *, va_list);
int vsnprintf(char *, size_t, const char *, va_list);
int vscanf(const char *, va_list);
int vfscanf(FILE *, const char *, va_list);
int vsscanf(const char *, const char *, va_list);
int __invar_parse_stdin(const char *, va_list);
int __invar_parse_string(const char *, const char *, va_list);

int printf(const char *format, ...) {
    WITH_ARGUMENTS(format, vprintf(format, arguments));
}

int fprintf(FILE *stream, const char *format, ...) {
    WITH_ARGUMENTS(format, vfprintf(stream, format, arguments));
}

int sprintf(char *to, const char *format, ...) {
    WITH_ARGUMENTS(format, vsprintf(to, format, arguments));
}

int snprintf(char *to, size_t size, const char *format, ...) {
    WITH_ARGUMENTS(format, vsnprintf(to, size, format, arguments));
}

int scanf(const char *format, ...) {
    WITH_ARGUMENTS(format, vscanf(format, arguments));
}

int fscanf(FILE *stream, const char *format, ...) {
    WITH_ARGUMENTS(format, vfscanf(stream, format, arguments));
}

int sscanf(const char *text, const char *format, ...) {
    WITH_ARGUMENTS(format, vsscanf(text, format, arguments));
}

/* These two serve calls whose literal format has been checked against the arguments. */
int __invar_scan_stdin(const char *format, ...) {
    WITH_ARGUMENTS(format, __invar_parse_stdin(format, arguments));
}

int __invar_scan_string(const char *text, const char *format, ...) {
    WITH_ARGUMENTS(format, __invar_parse_string(text, format, arguments));
}
