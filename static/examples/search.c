// The probe stays inside the array, whatever
// its length and its contents.

/*@ requires n >= 0;
    requires \valid_read(a + (0 .. n - 1));
    ensures -1 <= \result < n; */
int search(const int *a, int n, int key) {
    int low = 0, high = n;
    /*@ loop invariant 0 <= low <= high <= n;
        loop variant high - low; */
    while (low < high) {
        int mid = low + (high - low) / 2;
        if (a[mid] == key)
            return mid;
        if (a[mid] < key)
            low = mid + 1;
        else
            high = mid;
    }
    return -1;
}
