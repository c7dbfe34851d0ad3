// A task in the style of SV-COMP: can
// reach_error() ever be called?
extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);

int main(void) {
    int level = 50;
    while (__VERIFIER_nondet_int()) {
        if (level < 80)
            level += 7;
        else
            level -= 30;
    }
    if (level > 86)
        reach_error();
    return 0;
}
