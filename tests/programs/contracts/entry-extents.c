// Only what a precondition calls valid is sure to be there, and only `\valid` may be written.
#include <stdlib.h>

struct buffer { int length; int *data; };

/*@ requires \valid(b) && 0 < b->length <= 8 && \valid(b->data + (0 .. b->length - 1));
    requires \separated(b, b->data + (0 .. b->length - 1)); */
void ends(struct buffer *b) {
  b->data[0] = b->data[b->length - 1];
  b->data[b->length] = 0; // violated: bounds
}

//@ requires 0 < low <= high <= 9 && \valid(a + (low .. high));
int below(int *a, int low, int high) {
  a[low] = a[high];
  return a[low - 1]; // violated: bounds
}

//@ requires \valid_read(p);
void writes(int *p) {
  *p = *p; // violated: read-only
}

//@ requires \valid(p);
void frees(int *p) {
  free(p); // violated: invalid-free
}

//@ requires \valid(out);
void hands_over(int **out) { *out = malloc(sizeof(int)); }
