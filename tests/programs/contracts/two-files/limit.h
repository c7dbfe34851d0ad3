//@ requires 0 <= x < LIMIT;
int below_limit(int x);
