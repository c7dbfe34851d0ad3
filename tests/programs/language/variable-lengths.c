// A variable length is read once, and scales indices, differences and sizeof.
#include <assert.h>

static int corner(int rows, int columns, int grid[rows][columns]) {
  return grid[rows - 1][columns - 1] + (int)sizeof *grid;
}

int main(void) {
  int n = 3;
  typedef int row[n];
  n++;
  row grid[n];
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 3; j++)
      grid[i][j] = 10 * i + j;
  row *last = grid + 3;
  assert(sizeof grid == 48 && sizeof(char[n++]) == 4 && n == 5);
  assert(last - grid == 3 && (*last)[1] == 31 && corner(4, 3, grid) == 44);
}
