// In ACSL a constant such as 0.1 is a real number, which no float equals.
int main(void) {
  double tenth = 0.1, third = 0.3, half = 0.5;
  float single = 0.5f;
  //@ assert tenth != 0.1 && tenth > 0.1 && 0.1 <= tenth && !(tenth <= 0.1) && -tenth < -0.1;
  //@ assert third < 0.3 && !(third >= 0.3) && 0.3 > third;
  //@ assert tenth == (double)0.1 && half == 0.5 == single && 0 < half < 1;
  //@ assert (double)(tenth + half) == (double)0.6 && \abs(-half) == 0x1p-1;
  //@ assert \is_finite(half) && !\is_NaN(half) && !\is_infinite(single);
  //@ assert tenth == 0.1; // violated: assertion
  return 0;
}
