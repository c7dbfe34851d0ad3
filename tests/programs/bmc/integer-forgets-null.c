// Once it has been an integer, a member of a null pointer points nowhere.
// args: --engine bmc
struct pair { int first, second; };
union { int *pointer; long number; } from, to;
int main(void) {
    struct pair *none = 0;
    from.pointer = &none->second;
    long number = from.number;
    to.number = number;
    *to.pointer = 1; // violated: dangling
}
