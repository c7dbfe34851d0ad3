// SV-COMP's function that makes bytes arbitrary writes just those.
// args: --property unreach-call
extern void __VERIFIER_nondet_memory(void *, unsigned long);

int main(void) {
  int cells[2] = {0, 0};
  __VERIFIER_nondet_memory(cells, sizeof cells[0]);
  if (cells[1] == 0 && cells[0] == 7)
    reach_error(); // violated: reach-error
}
