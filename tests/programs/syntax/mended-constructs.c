#include <assert.h>

typedef int T;
struct __attribute__((packed)) header { char tag; int size; };
struct wide { _Alignas(16) char byte; };
#pragma pack(push, 2)
struct pair { char tag; int size; };
#pragma pack(pop)

#define COUNT_DOWN(n) ({ __label__ again; int steps = 0; again: if (steps < n) { steps++; goto again; } steps; })

static product(a, b) { return a * b; }
int shadow(int T, int x) { return (T) * x; }

int main(void) {
    assert(sizeof(struct header) == 5 && sizeof(struct pair) == 6 && sizeof(struct wide) == 16);
    assert(product(2, 3) == 6 && shadow(2, 4) == 8 && COUNT_DOWN(2) + COUNT_DOWN(3) == 5);
    __auto_type größe = 0 ?: '\e';
    typeof(T *) pointer = &größe;
    assert(*pointer == 27 && (__uint128_t)1 << 100 > 1 && sizeof (char[2]){1} == 2);
    void *target = &&end;
    goto *target;
    größe = 0;
end:
    assert(größe == 27);
}
