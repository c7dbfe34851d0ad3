// Rows and columns of a matrix that is filled in part.
// args: --engine absint
#include <stdio.h>
int main(void) {
  int m[10][10], t[10][10], rows, columns;
  scanf("%d %d", &rows, &columns);
  if (rows < 1 || rows > 10 || columns < 1 || columns > 10) return 1;
  for (int i = 0; i < 10; i++) for (int j = 0; j < 10; j++) m[i][j] = i * j;
  for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) scanf("%d", &t[i][j]);
  for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) printf("%d %d", m[j][i], t[i][j]);
  return 0;
}
