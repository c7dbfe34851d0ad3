// A pointer that is an input may point to any object, so nothing is proved after a write to it.
// args: --engine bmc --property unreach-call
extern void reach_error(void);
extern void *__VERIFIER_nondet_pointer(void);

int main(void) {
  int cells[2] = {1, 2}, *anywhere = __VERIFIER_nondet_pointer();
  *anywhere = 0;
  if (cells[1] != 2)
    reach_error(); // unknown
}
