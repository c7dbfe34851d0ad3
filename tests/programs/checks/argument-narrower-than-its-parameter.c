// With no prototype an `int` is passed, and the upper half of the `long` may be anything.
long same();

int main(void) {
  return same(-1) > 0; // unknown // says: does not match
}

long same(long value) {
  return value;
}
