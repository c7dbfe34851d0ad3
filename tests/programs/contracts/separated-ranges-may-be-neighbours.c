// Two cells that do not overlap may lie side by side.

/*@ requires \valid(p) && \valid(q) && \separated(p, q);
    ensures \separated(p + 1, q); // violated: postcondition
*/
void touch(int *p, int *q) {}
