// The pointer is unequal to null, and still has null for its base after the loop.
// args: --engine predicates --no-check dangling
struct pair { int first, second; };
struct { int *member; } kept;
int main(void) {
    kept.member = &((struct pair *)0)->second;
    for (int n = __VERIFIER_nondet_int(); n > 0; n--) {}
    if (kept.member)
        *kept.member = 1; // violated: null-dereference
}
