// Computing an address never fails; using it may.
struct node { int key; int cells[2]; int rest[0]; };

int main(void) {
  int grid[2][2] = {{0}};
  struct node *none = 0, node = {0};
  int *far = &grid[5][5], *member = &none->cells[3];
  switch (unknown()) {
  case 0: return *far; // violated: bounds
  case 1: return *member; // violated: null-dereference
  case 2: return *(grid[0] + 2); // violated: bounds
  case 3: return node.rest[0]; // violated: bounds
  case 4: "text"[0] = 'T'; // violated: read-only
  }
  return ((int *)grid)[3];
}
