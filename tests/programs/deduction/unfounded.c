// An equation with no solution proves nothing, and neither does a lemma that is not proved.
// args: --engine deduction

/*@ logic integer again(integer x) = again(x) + 1;
    logic integer swing(integer x) = x > 0 ? swing(1 - x) + 1 : swing(1 - x);
    predicate liar(integer x) = !liar(x);
    predicate hidden(integer x) = \forall integer y; y == x ==> !hidden(y);
    logic integer count(integer n) = n <= 0 ? 0 : count(n - 1) + 1;

    lemma small: \forall integer n; count(n) < 100; // unknown
    lemma smaller: \forall integer n; count(n) < 101; // unknown
*/

//@ ensures again(x) == 0; // unknown
void by_itself(int x) {}

//@ ensures swing(x) == 7; // unknown
void to_and_fro(int x) {}

//@ ensures liar(x); // unknown
void denied(int x) {}

//@ ensures hidden(x); // unknown
void under_a_quantifier(int x) {}

//@ ensures count(x) < 200; // unknown
void by_a_false_lemma(int x) {}

//@ ensures \forall integer k; k == x ==> k / 0 == 0; // unknown
void by_zero(int x) {}
