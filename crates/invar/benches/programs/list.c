#include <stdlib.h>

struct node {
  int value;
  struct node *next;
};

int main(void) {
  long sum = 0;
  for (int round = 0; round < 500; round++) {
    struct node *list = NULL;
    for (int i = 0; i < 1000; i++) {
      struct node *fresh = malloc(sizeof *fresh);
      if (!fresh)
        abort();
      fresh->value = i;
      fresh->next = list;
      list = fresh;
    }
    while (list) {
      struct node *rest = list->next;
      sum += list->value;
      free(list);
      list = rest;
    }
  }
  return sum != 249750000;
}
