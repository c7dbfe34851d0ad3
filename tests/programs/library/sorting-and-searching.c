#include <assert.h>
#include <stdlib.h>

int compare(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

int main(void) {
    int values[] = {5, -2, 9, 0, 5}, present = 9, absent = 1;
    qsort(values, 5, sizeof values[0], compare);
    assert(values[0] == -2 && values[1] == 0 && values[2] == 5 && values[4] == 9);
    assert(bsearch(&present, values, 5, sizeof present, compare) == &values[4]);
    assert(bsearch(&absent, values, 5, sizeof absent, compare) == NULL);
}
