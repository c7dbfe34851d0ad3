// Memory that is written whole before it is passed is what a callee's own entry takes it to be.
// args: --modular
#include <assert.h>
#include <stdlib.h>

/*@ requires \valid_read(a + (0 .. 1));
    assigns \nothing;
    ensures \result >= a[0] && \result >= a[1]; */
int greater(const int *a) { return a[0] > a[1] ? a[0] : a[1]; }

/*@ requires \valid(p);
    assigns *p;
    ensures *p == 7; */
void set(int *p) { *p = 7; }

int main(void) {
  int pair[2] = {3, 4};
  set(pair);
  assert(pair[1] == 4 && greater(pair) >= 7);
  int *zeros = calloc(2, sizeof(int));
  if (zeros != NULL)
    assert(greater(zeros) >= 0);
  free(zeros);
}
