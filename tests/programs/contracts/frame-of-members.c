// A write may go through several parts of a frame, and the padding between them.

struct pair { char tag; int first, second; };

/*@ requires \valid(p);
    assigns p->tag, p->first, p->second; */
void clear(struct pair *p) { *p = (struct pair){0}; }

/*@ requires \valid(p);
    assigns p->tag, p->second; */
void clear_too_much(struct pair *p) {
  p->second = 0;
  *p = (struct pair){0}; // violated: assigns
}

/*@ requires \valid(p + (0 .. 3)) && 0 <= i <= 3;
    assigns p[0 .. 3].first; */
void column(struct pair *p, int i) {
  p[i].first = 0;
  p[i].second = 0; // violated: assigns
}

union word { unsigned short whole; unsigned char bytes[2]; };

/*@ requires \valid(w);
    assigns w->bytes[0], w->bytes[1]; */
void both_halves(union word *w) { w->whole = 0; }
