// Inlined, the loop's body is too large for one formula, so blocks also end where `step` starts.
// args: --engine predicates --property unreach-call
extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);

#define TWICE(code) code code
#define SIXTEEN(code) TWICE(TWICE(TWICE(TWICE(code))))

static int last, copy;

static void step(void) {
  SIXTEEN(if (__VERIFIER_nondet_int() > last) last = __VERIFIER_nondet_int();)
  copy = last;
}

static void phase(void) { SIXTEEN(step();) }

int main(void) {
  while (__VERIFIER_nondet_int()) {
    TWICE(TWICE(SIXTEEN(phase();)))
    if (copy != last)
      reach_error();
  }
  return 0;
}
