// An int index is never below zero.
int last_blank(void) {
    char word[4] = {'w', 'o', 'r', 'd'};
    for (int i = 3; i >= 0; i--) {
        if (word[i] == ' ')
            return i;
    }
    return -1;
}
