// Generated code steps back through a pointer with an unsigned offset.
// args: --property unreach-call
int main(void) {
  int cells[2] = {1, 2}, back = -1;
  int *second = cells + 1;
  if (*(second + (unsigned long)back) != 1 || second + 0xffffffffffffffffUL != cells)
    reach_error();
}
