// Over bit-vectors the offset has no room at the first loop. The write must outlast the second.
// args: --engine induction --data-model ILP32 --property unreach-call
void reach_error(void);
int cells[2];
int main(void) {
    long long far = 1LL << 50;
    unsigned noise = __VERIFIER_nondet_uint();
    int *p = cells + far;
    for (int n = __VERIFIER_nondet_int(); n > 0; n--)
        noise = (noise ^ noise >> 3) & (noise * 5 | noise << 2);
    p -= far;
    *p = 1;
    for (int n = __VERIFIER_nondet_int(); n > 0; n--) {}
    if (cells[0] != 0)
        reach_error(); // violated: reach-error
}
