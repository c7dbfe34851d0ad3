// args: --data-model ILP32
int a[2];

//@ ensures \valid(a + 0x40000000); // violated: postcondition
void far(void) {}

//@ ensures \separated(a + (0 .. 0x3fffffff), a + 1); // violated: postcondition
void wide(void) {}
