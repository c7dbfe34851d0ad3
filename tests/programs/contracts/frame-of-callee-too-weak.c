// The contract of `set` is too weak to show that `careful` keeps its frame, and its body shows it.

int low, high;

/*@ assigns low, high; */
void set(int both) {
  low = 0;
  if (both)
    high = 0;
}

/*@ assigns low; */
void careful(void) { set(0); }
