// Only memmove says what a copy between overlapping bytes gives.
#include <stdio.h>
#include <string.h>

int main(void) {
  char text[8] = "abc";
  memcpy(text + 4, text, 4);
  memmove(text + 1, text, 3);
  assert(text[3] == 'c');
  sprintf(text + 5, "%.2s", text);
  if (unknown())
    sprintf(text, "%s", text); // unknown // says: overlap
  else
    strcpy(text, text + 1); // unknown // says: overlap
}
