// Only an entry assumes a type invariant. A caller that breaks it runs the body as it is.

struct tank { int level, capacity; };
//@ type invariant roomy(struct tank t) = 0 <= t.level < t.capacity;

//@ requires \valid(t);
int percent(struct tank *t) {
  return t->level / t->capacity; // violated: division-by-zero
}

struct tank fresh(void) { return (struct tank){0, 10}; }

int main(void) {
  struct tank tank = fresh();
  percent(&tank);
  tank.capacity = 0;
  return percent(&tank);
}
