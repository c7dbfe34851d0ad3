// Nobody knows what the bytes of a variable do as code.
int main(void) {
  int code = 0;
  void (*run)(void) = (void (*)(void))&code;
  run(); // unknown
}
