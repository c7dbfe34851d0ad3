int limit = 10;
bool is_below(int n) { return n < limit; }

int n = 0;
while (is_below(n)) n++;
assert(n == 10);
assert(is_below(n) == true); // violated: assertion
