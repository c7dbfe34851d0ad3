// Undeclared names that only look like known ones are functions with no body.
int x = unknown1() > unknown2();
print(x);
block();
assert(x < 2);
