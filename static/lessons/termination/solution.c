/*@ requires 0 <= low <= high;
    terminates \true; */
int meet(int low, int high) {
    /*@
      loop invariant 0 <= low <= high;
      loop variant high - low;
    */
    while (low < high) {
        if ((low ^ high) & 1)
            low++;
        else
            high--;
    }
    return low;
}
