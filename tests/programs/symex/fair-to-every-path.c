// An endless loop on one side does not starve a deep bug on the other.
// args: --engine symex --property unreach-call
extern void reach_error(void);
extern int __VERIFIER_nondet_int(void);

int main(void) {
  if (__VERIFIER_nondet_int())
    for (;;)
      if (__VERIFIER_nondet_int())
        continue;
  for (int i = 0; i < 200; i++)
    if (__VERIFIER_nondet_int() != 1000 + i)
      return 0;
  reach_error(); // violated: reach-error
}
