// An entry takes its memory to be written, so it does not cover a call that passes less.

/*@ requires \valid_read(p);
    assigns \nothing; */
int get(const int *p) {
  return *p; // violated: uninitialized
}

/*@ requires \valid(p);
    assigns *p; */
void may_set(int *p, int is_wanted) {
  if (is_wanted)
    *p = 1;
}

int main(int argc, char **argv) {
  int first, second;
  may_set(&first, 0);
  if (argc > 1)
    return first; // violated: uninitialized
  return get(&second);
}
