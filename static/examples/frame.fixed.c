// The contract says what may be written.
int reads;

/*@ requires \valid(out);
    assigns *out, reads; */
void sample(int *out) {
    *out = 7;
    reads = 1;
}
