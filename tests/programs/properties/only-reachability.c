// Under unreach-call a left shift wraps, and an undefined function leaves memory alone.
// args: --property unreach-call
void reach_error(void) {}
extern void touches(int *);

int main(void) {
  int one = 1, cells[1];
  touches(&one);
  cells[one] = 2;
  if (one != 1)
    reach_error();
  if (one << 31 < 0)
    reach_error(); // violated: reach-error
}
