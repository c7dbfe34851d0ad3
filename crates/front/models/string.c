#include "model.h"

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length] != 0) length++;
    return length;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length] != 0) length++;
    return length;
}

char *strcpy(char *to, const char *from) {
    size_t size = strlen(from) + 1;
    __invar_check_room(size);
    EXPECT_APART(to, from, size);
    __invar_copy(to, from, size);
    return to;
}

char *stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    __invar_check_room(length + 1);
    EXPECT_APART(to, from, length + 1);
    __invar_copy(to, from, length + 1);
    return to + length;
}

char *strncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    __invar_check_room(size);
    EXPECT_APART(to, from, length);
    __invar_copy(to, from, length);
    __invar_fill(to + length, 0, size - length);
    return to;
}

char *strcat(char *to, const char *from) {
    size_t start = strlen(to), size = strlen(from) + 1;
    __invar_check_room(start + size);
    EXPECT_APART(to + start, from, size);
    __invar_copy(to + start, from, size);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    size_t start = strlen(to), length = strnlen(from, most);
    __invar_check_room(start + length + 1);
    EXPECT_APART(to + start, from, length + 1);
    __invar_copy(to + start, from, length);
    to[start + length] = 0;
    return to;
}

size_t strxfrm(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (size > 0) __invar_copy(to, from, length < size ? length + 1 : size);
    return length;
}
