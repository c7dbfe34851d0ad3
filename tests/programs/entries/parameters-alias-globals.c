// The caller may pass the address of any global that it can name.
// args: --no-check null-dereference --no-check dangling --no-check bounds --no-check read-only
int count;
double ratio;
static int hidden;

void reset(int *cell) {
  count = 1;
  ratio = 1;
  hidden = 1;
  *cell = 2;
  assert(ratio == 1);
  assert(hidden == 1);
  assert(count == 1); // unknown
}
