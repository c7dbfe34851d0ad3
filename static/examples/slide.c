// As on a slide: no main, and no includes.
// The slide means x to be any number.
int x, y;
if (x < 0)
    y = 0;
else
    y = x % 10;
assert(0 <= y && y <= 9);
