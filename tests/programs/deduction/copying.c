// Copies, between arrays that may overlap and with indices that wrap.
// args: --as-written

/*@ requires \valid_read(from + (0 .. n-1)) && \valid(to + (0 .. n-1));
    requires \separated(from + (0 .. n-1), to + (0 .. n-1));
    assigns to[0 .. n-1];
    ensures \forall integer k; 0 <= k < n ==> to[k] == \old(from[k]); */
void duplicate(const int *from, int *to, unsigned n) {
  /*@ loop invariant i <= n;
      loop invariant \forall integer k; i <= k < n ==> to[k] == \at(from[k], Pre);
      loop assigns i, to[0 .. n-1]; */
  for (unsigned i = n; i-- > 0;)
    to[i] = from[i];
}

/*@ requires n > 0 && \valid(a + (0 .. n-1));
    assigns a[0 .. n-2];
    ensures \forall integer k; 0 <= k < n - 1 ==> a[k] == \old(a[k + 1]); */
void shift_down(int *a, unsigned n) {
  /*@ loop invariant 1 <= i <= n;
      loop invariant \forall integer k; 0 <= k < i - 1 ==> a[k] == \at(a[k + 1], Pre);
      loop invariant \forall integer k; i - 1 <= k < n ==> a[k] == \at(a[k], Pre); */
  for (unsigned i = 1; i < n; i++)
    a[i - 1] = a[i];
}

/*@ requires n <= 1000000 && \valid(a + (0 .. 2 * n - 1));
    assigns a[n .. 2 * n - 1];
    ensures \forall integer k; 0 <= k < n ==> a[n + k] == a[k]; */
void repeat(int *a, unsigned n) { duplicate(a, a + n, n); }

struct buffer {
  int *data;
  unsigned length;
};

/*@ requires \valid(b) && \valid(data + (0 .. n-1)) && \separated(b, data + (0 .. n-1));
    assigns b->data, b->length;
    ensures b->data == data && b->length == n; */
void attach(struct buffer *b, int *data, unsigned n);

/*@ requires n > 0 && \valid(a + (0 .. n-1));
    assigns \nothing;
    ensures \result == a + n - 1; */
int *back(int *a, unsigned n);

/*@ requires n > 1 && \valid(b) && \valid(a + (0 .. n-1)) && \separated(b, a + (0 .. n-1));
    ensures a[0] == 1 && a[n - 1] == 2; */
void through_promised_pointers(struct buffer *b, int *a, unsigned n) {
  attach(b, a, n);
  b->data[0] = 1;
  *back(a, n) = 2;
}
