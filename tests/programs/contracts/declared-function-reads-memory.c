// A logic function that only an axiom describes may depend on memory, though it names no label.
// args: --engine deduction

/*@ axiomatic Cells {
      logic integer content(int *p);
      axiom is_the_cell: \forall int *p; content(p) == *p;
    } */

/*@ requires \valid(p);
    ensures content(p) == \old(content(p)); // unknown
*/
void clear(int *p) { *p = 0; }
