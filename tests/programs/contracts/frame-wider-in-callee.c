// A callee's frame may be wider than its caller's, if the call keeps to the caller's.

int low, high;

/*@ assigns low, high; */
void set(int both) {
  low = 0;
  if (both)
    high = 0; // violated: assigns // says: `careless`
}

/*@ assigns low; */
void careless(void) { set(1); }
