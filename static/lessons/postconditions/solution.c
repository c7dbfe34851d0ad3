/*@
  assigns \nothing;
  ensures 0 <= \result <= 4;
*/
int clamp(int level) {
    if (level < 0)
        return 0;
    return level > 4 ? 4 : level;
}

char bar(int level) {
    char bars[5] = {' ', '.', ':', '|', '#'};
    return bars[clamp(level)];
}
