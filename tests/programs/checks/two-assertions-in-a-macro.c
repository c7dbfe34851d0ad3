// Each assertion in a macro is reported with its own condition.
#define BOTH(a, b) do { assert(a); assert(b); } while (0)

int main(void) {
  int n = rand(1, 3);
  BOTH(n > 0, n != 3); // violated: assertion // says: `n != 3` is false
}
