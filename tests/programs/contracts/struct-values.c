// Structs are values: they can be compared, named, chosen and passed.
struct point { int x, y; };
struct path { struct point ends[2]; unsigned is_closed : 1; };

/*@ predicate Left(struct point a, struct point b) = a.x < b.x;
    logic struct point First(struct path p) = p.ends[0]; */

/*@ requires \valid(a) && \valid(b);
    ensures *a == \old(*b) && *b == \old(*a); */
void exchange(struct point *a, struct point *b) {
  struct point kept = *a;
  *a = *b;
  *b = kept;
}

int main(void) {
  struct path p = {{{1, 2}, {3, 4}}, 1}, q = p;
  //@ assert p == q && Left(First(p), q.ends[1]) && \let e = p.ends[1]; e.y == 4;
  exchange(&q.ends[0], &q.ends[1]);
  //@ assert p != q && (p.is_closed ? p : q).ends[0] == q.ends[1];
  //@ assert p.ends == q.ends; // violated: assertion
  return 0;
}
