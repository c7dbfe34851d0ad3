int real;
//@ ghost int count;

/*@ ghost /@ assigns count; ensures count == 1; @/ void note(void); */
/*@ ghost /@ assigns real; ensures real == 1; @/ void cheat(void); */ // error: may change the real program

int main(void) {
  //@ ghost note(); cheat();
  return 1 / real;
}
