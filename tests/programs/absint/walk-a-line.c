// A walk along a string stops at its terminator.
// args: --engine absint
#include <stdio.h>
#include <string.h>
int main(void) {
  char line[256];
  int count[26] = {0};
  if (fgets(line, sizeof line, stdin) == NULL) return 0;
  line[strcspn(line, "\n")] = '\0';
  for (char *p = line; *p; p++)
    if (*p >= 'a' && *p <= 'z') count[*p - 'a'] = 1;
  for (int i = 0; i < 26; i++) if (count[i]) printf("%c", 'a' + i);
  printf("%s\n", line);
  return 0;
}
