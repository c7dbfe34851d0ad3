#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int number = 1;
    long wide = 2;
    double real = 3;
    printf("%u %lx %c %hd %zu %p\n", number, wide, 'c', number, sizeof real, &number, "extra");
    switch (rand() % 8) {
    case 0: printf("%d\n", real); break; // violated: format // says: `%d` needs an `int`, but `real` is a `double`
    case 1: printf("%d\n", wide); break; // violated: format // says: `%ld`
    case 2: printf("%s\n", number); break; // violated: format
    case 3: printf("%d %d\n", number); break; // violated: format // says: no argument
    case 4: printf("100%\n"); break; // violated: format
    case 5: scanf("%d", number); break; // violated: format // says: `&number`
    case 6: scanf("%f", &real); break; // violated: format // says: `%lf`
    case 7: sscanf("1", "%d", &wide); break; // violated: format
    }
}
