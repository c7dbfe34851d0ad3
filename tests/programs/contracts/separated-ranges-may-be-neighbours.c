// Two cells that do not overlap may lie side by side.

/*@ requires \valid(p) && \valid(q) && \separated(p, q);
    ensures \separated(p + 1, q); // violated: postcondition
*/
void touch(int *p, int *q) {}

/*@ requires \separated(p + 1, q);
    assigns \nothing; */
void needs_a_gap(int *p, int *q);

/*@ requires \valid(p) && \valid(q) && \separated(p, q); */
void pass_on(int *p, int *q) {
  needs_a_gap(p, q); // violated: precondition
}
