#include <stdio.h>

int main(void) {
    FILE *file = fopen("data", "r");
    if (file != NULL) fputc('x', file); // unknown // says: cannot model this use of a stream
    else remove("data"); // unknown // says: cannot model files
}
