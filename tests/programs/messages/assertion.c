// args: --engine testing
#include <assert.h>

struct item { char tag; struct item *next; };

int main(void) {
    struct item last = {'b', 0}, *p = &last;
    int sizes[] = {4, 9}, i = 1;
    assert(sizes[i] + p->tag < i); // violated: assertion // says: `sizes[i]` is 9, `i` is 1 and `p->tag` is 'b'
}
