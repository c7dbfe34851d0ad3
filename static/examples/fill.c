// The array splits at i: the cells that are
// filled, and those still to come.

/*@ requires n > 0;
    requires \valid(cells + (0 .. n - 1));
    ensures \forall integer k;
        0 <= k < n ==> cells[k] == 7; */
void fill(int *cells, int n) {
    int i = 0;
    while (i < n) {
        cells[i] = 7;
        i++;
    }
}
