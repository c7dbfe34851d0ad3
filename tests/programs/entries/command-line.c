// argc is at least 1, and argv ends in a null pointer.
int main(int argc, char **argv) {
  assert(argc > 0);
  return argv[1] == 0 ? argv[2] == 0 : 0; // violated: bounds
}
