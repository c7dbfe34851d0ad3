#include "model.h"

int __invar_errno = 0;

int *__errno_location(void) {
    return &__invar_errno;
}

char *strerror(int number) {
    switch (number) {
    case 0: return "Success";
    case 1: return "Operation not permitted";
    case 2: return "No such file or directory";
    case 5: return "Input/output error";
    case ENOMEM: return "Cannot allocate memory";
    case 13: return "Permission denied";
    case EINVAL: return "Invalid argument";
    case EDOM: return "Numerical argument out of domain";
    case ERANGE: return "Numerical result out of range";
    }
    __invar_unsupported("Invar does not know the text of this error number");
    return "Unknown error";
}
