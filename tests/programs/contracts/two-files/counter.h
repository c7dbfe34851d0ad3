struct counter { int value, limit; };

//@ predicate HasRoom(struct counter *c) = 0 <= c->value < c->limit;

/*@ requires \valid(counter) && HasRoom(counter);
    assigns counter->value;
    ensures counter->value == \old(counter->value) + 1; */
void increment(struct counter *counter);
