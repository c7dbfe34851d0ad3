// An entry starts in any state that its precondition allows.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int shared;
struct buffer { int length; int *data; };

//@ requires \valid(p);
void with_a_global(int *p) {
  shared = 1;
  *p = 2;
  assert(shared == 1); // violated: assertion
}

//@ requires \valid(a + (0 .. 1)) && \valid(b + (0 .. 1)) && a != b;
void second_starts_lower(int *a, int *b) {
  a[0] = 1;
  b[1] = 2;
  assert(a[0] == 1); // violated: assertion
}

//@ requires \valid(a + (0 .. 1)) && \valid(b + (0 .. 1)) && \separated(a + (0 .. 1), b + (0 .. 1));
void apart(int *a, int *b) {
  a[0] = 1;
  b[1] = 2;
  assert(a[0] == 1);
  assert(a + 2 != b); // violated: assertion
}

//@ requires \valid(b) && \valid(p);
void into_a_member(struct buffer *b, int *p) {
  b->length = 1;
  *p = 2;
  assert(b->length == 1); // violated: assertion
}

//@ requires \valid(first) && \valid(second);
void whole_structs(struct buffer *first, struct buffer *second) {
  first->length = 1;
  second->data = NULL;
  assert(first->length == 1);
}

//@ requires p == \null || \valid(p);
void may_be_null(int *p) {
  *p = 0; // violated: null-dereference
}

//@ requires n >= 0 && \valid(a + (0 .. n - 1));
void empty_may_be_null(int *a, int n) {
  assert(a != NULL); // violated: assertion
}

//@ requires \valid(p);
void anywhere_in_its_array(int *p) {
  assert((uintptr_t)p % 8 == 0); // violated: assertion
}
