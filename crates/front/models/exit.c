#include "model.h"

/* As many as C promises. */
#define MOST_HANDLERS 32

typedef void (*handler)(void);
extern handler __invar_exit_handlers[MOST_HANDLERS];
extern unsigned __invar_exit_handler_count;
handler __invar_exit_handlers[MOST_HANDLERS] = {0};
unsigned __invar_exit_handler_count = 0;

int atexit(handler function) {
    unsigned count = __invar_exit_handler_count;
    if (count >= MOST_HANDLERS) {
        __invar_unsupported("Invar cannot model more than 32 `atexit` handlers");
        return -1;
    }
    __invar_exit_handlers[count] = function;
    __invar_exit_handler_count = count + 1;
    return 0;
}

void exit(int status) {
    for (;;) {
        unsigned count = __invar_exit_handler_count;
        if (count == 0 || count > MOST_HANDLERS) break;
        __invar_exit_handler_count = count - 1;
        __invar_exit_handlers[count - 1]();
    }
    __invar_exit(status);
}

void _exit(int status) {
    __invar_exit(status);
}

void abort(void) {
    __invar_abort();
}
