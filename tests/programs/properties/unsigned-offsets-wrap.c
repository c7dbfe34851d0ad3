// A write through an offset that wraps is not dropped.
// args: --property unreach-call
int main(void) {
  int cells[2] = {0, 0}, *second = cells + 1;
  unsigned long back = -1;
  second[back] = 3;
  if (cells[0] == 3)
    reach_error(); // violated: reach-error
}
