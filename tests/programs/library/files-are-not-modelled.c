#include <stdio.h>

int main(void) {
    fprintf(stderr, "opening %s\n", "data");
    fopen("data", "r"); // unknown // says: cannot model files
}
