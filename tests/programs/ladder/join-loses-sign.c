// A named domain gets no help from partitions, unrolling or the solver.
// args: --engine absint --domain intervals

int scale(int x) {
  int sign;
  if (x < 0)
    sign = -1;
  else
    sign = 1;
  return 1000 / sign; // unknown
}
