#include "counter.h"

//@ ensures c->value <= c->limit;
void increment(struct counter *c) { c->value++; }
