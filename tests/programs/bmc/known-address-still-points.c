// No run can choose where `cells` is, but it may be there.
// args: --engine bmc --property unreach-call
#include <stdint.h>
void reach_error(void);
int cells[2];
int main(void) {
    uintptr_t address = (uintptr_t)cells;
    if (address == 0x1000) {
        *(int *)(address + sizeof(int)) = 1;
        if (cells[1] != 0)
            reach_error(); // unknown
    }
}
