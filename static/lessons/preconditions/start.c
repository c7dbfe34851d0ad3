/*@
  requires \true; // TODO
*/
int share(int cents, int guests) {
    return cents / guests;
}

// A refund is a negative bill.
int dinner(int cents, int friends) {
    if (friends < 0 || friends > 20)
        return 0;
    return share(cents, friends + 1);
}
