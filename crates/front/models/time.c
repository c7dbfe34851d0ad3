#include "model.h"

/* The clock can be set, so one reading says nothing of the next. */
long time(long *result) {
    long now = __invar_input("environment", 0L, __LONG_MAX__);
    if (result != NULL) *result = now;
    return now;
}

extern long __invar_processor_time;
long __invar_processor_time = 0;

long clock(void) {
    long now = __invar_input("environment", 0L, __LONG_MAX__);
    if (now > __invar_processor_time) __invar_processor_time = now;
    return __invar_processor_time;
}

double difftime(long later, long earlier) {
    return (long double)later - (long double)earlier;
}

/* Only a signal cuts a sleep short, and a program that handles one is not verified. */
unsigned sleep(unsigned seconds) {
    return 0;
}

int usleep(unsigned microseconds) {
    return 0;
}
