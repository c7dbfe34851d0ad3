// In a postcondition a parameter is its value on entry, wherever the body keeps it.

struct point { int x, y; };

//@ ensures \result == x;
int through_its_address(int x) {
  int *p = &x;
  return *p;
}

/*@ requires a.x < 100;
    ensures \result.x == a.x + 1 && \result.y == a.y; */
struct point moved(struct point a) {
  a.x++;
  return a;
}
