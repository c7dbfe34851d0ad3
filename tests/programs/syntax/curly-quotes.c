#include <stdio.h>

int main(void) {
    printf(“hello”); // error: curly quote
}
