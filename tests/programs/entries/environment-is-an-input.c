// The third parameter of main lists any number of strings.
int main(int argc, char **argv, char **environment) {
  assert(environment[0] == 0); // violated: assertion
}
