// A pointer may point into the struct that is reached through it.

struct node {
  struct node *next;
  int value;
};

/*@ requires \valid(link) && \valid(*link);
    ensures \old(*link)->next == \old((*link)->next); // violated: postcondition
*/
void clear(struct node **link) { *link = 0; }

/*@ requires \valid(link) && \valid(*link) && \separated(link, *link);
    ensures \old(*link)->next == \old((*link)->next); */
void clear_apart(struct node **link) { *link = 0; }

/*@ requires \valid(link) && \valid(*link);
    ensures *link == \old((*link)->next); */
void skip(struct node **link) { *link = (*link)->next; }

struct owner;
struct hook {
  struct owner *owner;
  int uses;
};
struct owner {
  int id;
  struct hook hook;
};

/*@ requires \valid(hook) && \valid(hook->owner);
    ensures hook->owner->hook.uses == \old(hook->owner->hook.uses); // violated: postcondition
*/
void use(struct hook *hook) { hook->uses = 1; }
