// The loop may exit the program first.
// args: --fuel 20000000
#include <assert.h>
#include <stdlib.h>

int main(void) {
  int x = 10;
  unsigned noise = 1;
  for (int i = 0; i < 1000000000; i++)
    for (int j = 0; j < 1000000000; j++)
      noise = noise * 31u + (unsigned)(i ^ j);
  if (noise % 1000 != 17)
    exit(0);
  assert(x <= 0); // unknown
  return 0;
}
