// Each of these ends, for a reason of its own, and is skipped on the way to the bug.
#include <assert.h>
#include <stdio.h>
#include <string.h>
int __VERIFIER_nondet_int(void);

struct job { long round; unsigned hash; };
static unsigned table[100], noise;
static int turn;

static void stir(void) { noise = noise * 31u + 7u; }
static unsigned paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }
static void work(struct job *job) {
  for (job->round = 0; job->round < 2000000000; job->round++) job->hash = job->hash * 33u + 1u;
}

int main(void) {
  int x = __VERIFIER_nondet_int();
  for (turn = 0; turn < 2000000000; turn++) {
    stir();
    puts("working");
    noise += strlen("working");
    for (unsigned *p = table; p < table + 100; p++) *p += noise;
    for (int bit = 1; bit < 1000000; bit *= 2) stir();
  }
  for (int low = 0, high = 2000000000; low < high; stir())
    if (noise & 4) low++;
    else high--;
  struct job job = {0, 1};
  work(&job);
  noise += paths(90);
  assert(x != 4242); // violated: assertion // says: leaves out the loop
  return 0;
}
