// `\valid_read` does not say that memory cannot be written.

/*@ requires \valid_read(p);
    behavior writable:
      assumes \valid(p);
      ensures \result == 1; // violated: postcondition
*/
int is_writable(int *p) { return 0; }

/*@ requires \valid_read(p) && \valid_read(rows + (0 .. 1));
    requires \forall integer i; 0 <= i < 2 ==> \valid(rows[i]);
    ensures *p == \old(*p); // unknown
*/
void clear(const int *p, int **rows) { *rows[0] = 0; }
