// A member or a row is the limit of the text that is written to it, though its block goes on.
#include <stdio.h>
#include <string.h>

struct person { char name[4]; int age[4]; };

int main(void) {
  struct person someone = {"ab"};
  char rows[3][4];
  int grid[2][2];
  switch (unknown()) {
  case 0: strcpy(someone.name, "abc"); break;
  case 1: strcpy(someone.name, "abcd"); break; // violated: bounds // says: past the end of `someone.name`, which has 4 bytes
  case 2: strcat(someone.name, "c"); break;
  case 3: strcat(someone.name, "cd"); break; // violated: bounds
  case 4: strncpy(rows[0], "a", 4); break;
  case 5: strncpy(rows[0], "a", 5); break; // violated: bounds
  case 6: snprintf(rows[1], 8, "%d", 123); break;
  case 7: sprintf(rows[1], "%d", 1234); break; // violated: bounds
  case 8: fgets(someone.name, 4, stdin); break;
  case 9: fgets(someone.name, 5, stdin); break; // violated: bounds
  case 10: scanf("%3s %3s", rows[0], someone.name); break;
  case 11: scanf("%3s %4s", rows[0], someone.name); break; // violated: bounds // says: `someone.name`
  case 12: sscanf("abc", "%[a-z]", someone.name); break;
  case 13: sscanf("abcd", "%[a-z]", someone.name); break; // violated: bounds
  case 14: scanf("%d", &grid[0][1]); break;
  case 15: scanf("%d", &grid[0][2]); break; // violated: bounds // says: index 2
  case 16: memset(someone.name, 0, sizeof someone); break;
  }
}
