// args: --engine testing --property unreach-call
extern unsigned __VERIFIER_nondet_uint(void);
extern void reach_error(void);

int main(void) {
    unsigned a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
    if (7 * a + 13 == 864197536 && b - a == 1000003 && (b ^ a) != 0)
        reach_error(); // violated: reach-error
}
