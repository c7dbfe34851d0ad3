include <stdio.h> // error: missing `#` before `include`
int main(void) {}
