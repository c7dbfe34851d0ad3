#include "model.h"

char *strchr(const char *text, int wanted) {
    for (size_t i = 0;; i++) {
        char c = text[i];
        if (c == (char)wanted) return (char *)&text[i];
        if (c == 0) return NULL;
    }
}

char *strrchr(const char *text, int wanted) {
    const char *last = NULL;
    for (size_t i = 0;; i++) {
        char c = text[i];
        if (c == (char)wanted) last = &text[i];
        if (c == 0) return (char *)last;
    }
}

char *strstr(const char *text, const char *wanted) {
    size_t length = strlen(wanted);
    for (size_t start = 0;; start++) {
        size_t i = 0;
        while (i < length && text[start + i] == wanted[i]) i++;
        if (i == length) return (char *)&text[start];
        if (text[start] == 0) return NULL;
    }
}

/* How many characters at the start of `text` are in `set`, or are not. */
static size_t run_length(const char *text, const char *set, _Bool is_in) {
    size_t size = strlen(set);
    for (size_t length = 0;; length++) {
        char c = text[length];
        size_t i = 0;
        while (i < size && set[i] != c) i++;
        if (c == 0 || (i < size) != is_in) return length;
    }
}

size_t strspn(const char *text, const char *set) {
    return run_length(text, set, 1);
}

size_t strcspn(const char *text, const char *set) {
    return run_length(text, set, 0);
}

char *strpbrk(const char *text, const char *set) {
    const char *found = text + run_length(text, set, 0);
    return *found != 0 ? (char *)found : NULL;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (text == NULL) text = *rest;
    text += run_length(text, separators, 1);
    char *end = text + run_length(text, separators, 0);
    *rest = end;
    if (end == text) return NULL;
    if (*end != 0) {
        *end = 0;
        *rest = end + 1;
    }
    return text;
}

extern char *__invar_token_rest;
char *__invar_token_rest = NULL;

char *strtok(char *text, const char *separators) {
    char *rest = __invar_token_rest;
    char *token = strtok_r(text, separators, &rest);
    __invar_token_rest = rest;
    return token;
}

char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (token == NULL) return NULL;
    char *end = token + run_length(token, separators, 0);
    *rest = NULL;
    if (*end != 0) {
        *end = 0;
        *rest = end + 1;
    }
    return token;
}
