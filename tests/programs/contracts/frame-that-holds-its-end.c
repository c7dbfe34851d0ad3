// The end of one part of a loop's frame lies in another part that moves.

/*@ requires \valid(a + (0 .. 9)) && \valid(b + (0 .. 9)) && \separated(a + (0 .. 9), b + (0 .. 9));
    requires a[0] == 0 && b[5] == 0;
    ensures b[5] == 0; // violated: postcondition
*/
void grow(int *a, int *b) {
  /*@ loop invariant 0 <= i <= 8 && a[0] == i;
      loop assigns i, b[0 .. a[0]], a[0 .. i]; */
  for (int i = 0; i < 8; i++) {
    a[0] = i + 1;
    b[i + 1] = 7;
  }
}

struct packet { int size; char kind; char bytes[0]; };

//@ requires \valid(p); assigns p->kind;
void spill(struct packet *p) {
  p->bytes[0] = 0; // violated: assigns
}
