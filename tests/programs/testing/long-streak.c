// args: --engine testing --property unreach-call
extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);

int main(void) {
    unsigned streak = 0, mix = 1;
    while (__VERIFIER_nondet_int() == 42) {
        streak++;
        mix = mix * mix + 1;
    }
    if (streak == 5000) reach_error(); // violated: reach-error
    return mix;
}
