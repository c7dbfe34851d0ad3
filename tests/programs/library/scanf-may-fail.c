// args: --scanf-may-fail
#include <assert.h>
#include <stdio.h>

int main(void) {
    int first, second;
    int count = scanf("%d %d", &first, &second);
    assert(count >= EOF && count <= 2);
    if (count == 2) return first < second;
    if (count == 1 && first > 0) return second; // violated: uninitialized
    assert(count != EOF); // violated: assertion
}
