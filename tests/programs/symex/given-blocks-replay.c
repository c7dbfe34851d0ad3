// What an unknown pointer points to is an input.
// args: --engine symex --property unreach-call
extern void reach_error(void);
struct pair { int first, second; struct pair *next; };
extern struct pair *lookup(void);

int main(void) {
  struct pair *pair = lookup();
  if (!pair || !pair->next)
    return 0;
  pair->second = 3;
  if (pair->first == 123456 && pair->next->first == pair->second + 77)
    reach_error(); // violated: reach-error
}
