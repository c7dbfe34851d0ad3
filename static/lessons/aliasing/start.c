/*@
  requires \valid(a) && \valid(b);
  requires \true; // TODO
  assigns *a, *b;
  ensures *a == \old(*b);
  ensures *b == \old(*a);
*/
void swap(unsigned *a, unsigned *b) {
    *a ^= *b;
    *b ^= *a;
    *a ^= *b;
}

void order(unsigned x, unsigned y) {
    swap(&x, &y);
}
