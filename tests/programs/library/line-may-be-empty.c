#include <stdio.h>
#include <string.h>

int main(void) {
    char line[3];
    if (fgets(line, sizeof line, stdin) == NULL) return 1;
    line[strlen(line) - 1] = 0; // violated: bounds
}
