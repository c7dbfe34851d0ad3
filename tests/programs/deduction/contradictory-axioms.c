// Anything follows from these axioms, so nothing is proved by them.
// args: --engine deduction

/*@ axiomatic Weight {
      logic integer weight(integer x);
      axiom heavy: \forall integer x; weight(x) > x;
      axiom light: \forall integer x; x > 10 ==> weight(x) < 5;
    }
*/

/*@ requires x > 20;
    ensures weight(x) == 42; */ // unknown // says: `heavy` and `light` contradict each other
void weigh(int x) {}
