// args: --instrument ranges
#include <stdio.h>

int main(void) {
    int done, percent = 0;
    scanf("%d", &done);
    if (done < 0 || done > 8) return 1;
    percent = done * 12;
    percent = done * 13; // violated: monitor // says: `value` is 104
    return 0;
}
