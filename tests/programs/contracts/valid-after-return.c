// Nothing on a function's stack is valid for its caller.
#include <alloca.h>

struct pair { int first, second; };

//@ ensures \valid(\result); // violated: postcondition
int *literal(void) { return (int[]){1}; }

//@ ensures \valid(\result); // violated: postcondition
int *member(struct pair pair) { return &pair.first; }

//@ ensures \valid(\result); // unknown
int *on_stack(void) { return alloca(sizeof(int)); }

//@ ensures \result == pair.second;
int second(struct pair pair) {
  int *p = &pair.second;
  return *p;
}
