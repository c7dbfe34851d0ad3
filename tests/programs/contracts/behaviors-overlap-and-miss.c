// Behaviors that are declared complete and disjoint are checked to be so.

/*@ behavior up: assumes x > 0; ensures \result == 1;
    behavior down: assumes x < 0; ensures \result == -1;
    complete behaviors; // violated: behaviors // says: none of the behaviors applies
    disjoint behaviors; */
int sign(int x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

/*@ behavior up: assumes x >= 0; ensures \result == 1;
    behavior down: assumes x <= 0; ensures \result <= 1;
    complete behaviors;
    disjoint behaviors; // violated: behaviors // says: `up` and `down` both apply
*/
int step(int x) { return x >= 0; }

/*@ requires \valid(p);
    behavior set: assumes *p != 0; assigns *p; ensures *p == 0;
    behavior clear: assumes *p == 0; assigns \nothing; */
void reset(int *p) {
  *p = 0; // violated: assigns // says: behavior `clear`
}
