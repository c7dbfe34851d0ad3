// An undefined function returns anything and writes through pointers that are not const.
extern int setting;
extern void reads(const int *);
extern void writes(int *);
_Noreturn void stops(void);

int main(void) {
  int kept = 1, changed = 1;
  reads(&kept);
  writes(&changed);
  assert(kept == 1);
  if (setting == 0)
    stops();
  assert(setting != 0);
  assert(setting != 5); // violated: assertion
  assert(changed == 1); // violated: assertion
}
