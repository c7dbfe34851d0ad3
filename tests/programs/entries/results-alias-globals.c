// A function with no body may return the address of an external variable.
// args: --no-check null-dereference,dangling,bounds,read-only
int level;
int *slot(void);

int main(void) {
  *slot() = 1;
  assert(level == 0); // unknown
  return 0;
}
