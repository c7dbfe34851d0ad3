// A function that the caller passes may write to what it is given, and to globals.
// args: --no-check null-dereference --no-check dangling
void visit(void (*callback)(int *)) {
  int seen = 0;
  callback(&seen); // unknown
  assert(seen == 0); // unknown
}
