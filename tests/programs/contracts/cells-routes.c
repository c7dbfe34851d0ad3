// Routes are regular expressions, and each predicate means what it says on a known heap.
#include <stdlib.h>

struct tree { struct tree *left, *right; };
struct pair { long first, second; };

static struct tree *make(struct tree *left, struct tree *right) {
  struct tree *made = malloc(sizeof *made);
  if (!made)
    abort();
  made->left = left;
  made->right = right;
  return made;
}

int main(void) {
  struct tree *c = make(0, 0), *b = make(c, 0), *a = make(0, b), local = {0, 0};
  struct pair *other = calloc(1, sizeof *other);
  //@ assert \reach(a, (left|right)*, c) && !\reach(a, left*|right*, c);
  //@ assert \reach(a, right.left, c) && \reach(a, right left?, b) && !\reach(a, right+, a);
  //@ assert \reach(a, left | right left, c) && !\reach(a, (left | right) left, b);
  //@ assert !\reach(a, left*, \null) && !\list(&local, left) && \list(\null, left);
  //@ assert \forall struct tree *v; v == a || v == b || v == c;
  //@ assert \disjoint(a, b, left) && !\disjoint(a, b, right) && \unshared(a, right);
before:
  b->left = a;
  //@ assert \dll(a, right, left) && !\at(\dll(a, right, left), before);
  b->right = b;
  //@ assert \cyclic(b, right) && !\cyclic(a, right) && !\unshared(a, right) && !\list(a, right);
  free(c);
  //@ assert \at(\reach(b, left, c), before) && !\exists struct tree *v; v == c;
  //@ assert \at(\exists struct tree *v; v == c, before);
  free(a);
  free(b);
  free(other);
}
