// The library's own state is in every frame, and what it writes for its caller is not.
#include <stdio.h>
#include <stdlib.h>

//@ assigns \nothing;
int talks(void) {
  int number;
  puts("a number?");
  scanf("%d", &number);
  return rand() % 2 + (getchar() == number);
}

/*@ requires \valid(p);
    assigns \nothing; */
void reads_into(int *p) {
  scanf("%d", p); // violated: assigns
}
