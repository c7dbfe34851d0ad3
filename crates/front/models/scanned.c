/* The helpers of a `scanf` that is verified with an input for each conversion. */

#include "stream.h"

unsigned char __invar_stdin_state = NEXT_IS_ANY;
unsigned char __invar_stdin_held = 0;

#define SCAN_COUNT(count, starts_with_byte) \
    if (__invar_stdin_state == NEXT_IS_HELD) { \
        if (starts_with_byte) __invar_assume(count != EOF); \
        else if (!IS_SPACE(__invar_stdin_held)) __invar_unsupported("Invar cannot model this `scanf` after a character was pushed back"); \
    } \
    return __invar_stdin_state == NEXT_IS_END ? EOF : count

/* Gives the result of the call, for which `count` was chosen. */
int __invar_scan_count(int count, int starts_with_byte) {
    SCAN_COUNT(count, starts_with_byte);
}

/* The same for a call that is taken to succeed. */
int __invar_scan_start(int count, int starts_with_byte) {
    ASSUME_SUCCESS(__invar_stdin_state != NEXT_IS_END);
    SCAN_COUNT(count, starts_with_byte);
}

void __invar_scan_finish(int count, int wanted, int next) {
    if (count < wanted) next = count == EOF ? NEXT_IS_END : NEXT_IS_SEEN;
    if (next != NEXT_IS_AS_NOTED) __invar_stdin_state = next;
}

/* `%c`. A width of 0 stands for none. */
void __invar_scan_bytes(char *to, int is_stored, int width, int next) {
    if (next != NEXT_IS_AS_NOTED) __invar_stdin_state = next;
    int c = __invar_stdin_state == NEXT_IS_HELD ? __invar_stdin_held : __invar_input("scanned", 0, 255);
    ASSUME_POSSIBLE(c);
    __invar_stdin_state = NEXT_IS_ANY;
    if (!is_stored) return;
    to[0] = c;
    for (int i = 1; i < width; i++) to[i] = __invar_input("scanned", 0, 255);
}

/* `%s`: bytes up to the first space, which stands for whatever ends the word. */
void __invar_scan_word(char *to, int is_stored, int width) {
    size_t length = 0, most = width > 0 ? width : SIZE_MAX;
    __invar_stdin_state = width > 0 ? NEXT_IS_SEEN : NEXT_IS_SPACE;
    if (!is_stored) return;
    for (; length < most; length++) {
        int c = __invar_input("scanned", 0, 255);
        if (IS_SPACE(c)) {
            __invar_assume(length > 0);
            __invar_stdin_state = NEXT_IS_SPACE;
            break;
        }
        to[length] = c;
        __invar_check_room(length + 2);
    }
    to[length] = 0;
}
