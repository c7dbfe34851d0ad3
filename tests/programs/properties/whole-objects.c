// Under valid-memsafety an index may leave its row, but not its object.
// args: --property valid-memsafety
int main(void) {
  int grid[2][2] = {{0}};
  grid[0][3] = 1;
  grid[1][2] = 1; // violated: bounds
}
