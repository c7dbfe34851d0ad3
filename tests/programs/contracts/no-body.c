// A function with a contract and no body means its contract.
#include <assert.h>

int kept = 1, changed = 1;

/*@ requires \valid(out) && limit > 0;
    assigns *out, changed;
    ensures 0 <= *out < limit && changed >= \old(changed);
    ensures \result == *out; */
int draw(int *out, int limit);

int main(void) {
  int cells[2] = {5, 5};
  int drawn = draw(cells, 3);
  assert(drawn == cells[0] && drawn < 3 && cells[1] == 5 && kept == 1 && changed > 0);
  assert(drawn != 2); // violated: assertion
  return draw(cells, drawn); // violated: precondition // says: `limit > 0`
}
