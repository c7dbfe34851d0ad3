#include <stdlib.h>
#include <string.h>

int main(void) {
    char small[4], unwritten[4], open[2] = {'a', 'b'}, *literal = "text", *none = NULL;
    switch (rand() % 7) {
    case 0: strcpy(small, "four"); break; // violated: bounds // says: strcpy
    case 1: return strlen(open); // violated: bounds
    case 2: return strlen(unwritten); // violated: uninitialized
    case 3: strtok(literal, "x"); break; // violated: read-only
    case 4: return strlen(none); // violated: null-dereference
    case 5: return memcmp(open, "xyz", 3) == 0; // violated: bounds
    case 6: strncpy(small, "a", 5); break; // violated: bounds
    }
}
