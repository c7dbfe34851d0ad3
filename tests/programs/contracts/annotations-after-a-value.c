// In a block that is an expression, they run after the value and do not take its place.
int main(void) {
  int x = 0;
  //@ ghost int seen = 0;
  int y = ({ x++; /*@ assert x == 1; */ });
  int z = ({ x + 6; /*@ ghost seen = 1; */ });
  ({ (void)x++; /*@ assert x == 2; */ });
  //@ assert y == 0 && z == 7 && seen == 1;
}
