// The counters are assumed not to overflow, and their tests show that they do not.
// args: --property unreach-call
void reach_error(void);

int main(void) {
  unsigned noise = 1;
  for (int i = 0; i < 1000000000; i++)
    for (int j = 0; j < 1000000000; j++)
      noise = noise * noise + (unsigned)j;
  reach_error(); // violated: reach-error
}
