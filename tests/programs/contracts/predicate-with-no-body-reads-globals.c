// A predicate that does not say what it reads may change with any global.
int state;
//@ axiomatic Lock { predicate locked{L}; }

//@ assigns state; ensures locked;
void lock(void);
//@ assigns state; ensures !locked;
void unlock(void);

int main(void) {
  lock();
  //@ assert locked;
  unlock();
  //@ assert locked; // unknown
}
