int level;
//@ axiomatic Height { logic integer height(integer x) reads level; }

//@ ensures height(0) == \old(height(0)); // unknown
void reset(void) { level = 0; }
