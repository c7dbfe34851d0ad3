// The operators of ACSL, with their precedence and with mathematical integers.
#include <assert.h>
#include <limits.h>
#include <stddef.h>

int main(void) {
  int x = INT_MAX, three = 3;
  unsigned zero = 0;
  //@ assert x + 1 > x && zero - 1 == -1 && (unsigned)(zero - 1) == UINT_MAX;
  //@ assert -7 / three == -2 && -7 % three == -1 && -three >> 1 == -2 && three << 40 > x;
  //@ assert (three --> 1) == ~2 && (three <--> 1) == ~2 && (three & -2) == 2;
  //@ assert \false ==> \false ==> \false;
  //@ assert !(\true ^^ three == 3) && (\true || \true ^^ \true);
  //@ assert \false ==> \true <==> \true;
  //@ assert 0 <= zero < three == 3 <= x;
  //@ assert (x < 0) == (three < 0);
  //@ assert named: (inner: three > 0) ? \let y = three * 2; y == 6 : \false;
  //@ assert sizeof(size_t) == sizeof &x && (char)(254 + three) == 1 && (_Bool)three == 1;
  //@ assert \abs(-three) == 3 && \min(x, three) == 3 && \max(zero, -1) == 0 && 'a' == 97;
  //@ assert three \in (1..3) && three \in {1, 3} && !(three \in \union(0 .. 2, {4}));
  //@ assert \subset(1 .. three, 0 .. 5) && 4 \in { 2 * k | integer k; 0 <= k < three };
  //@ assert ∀ ℤ k; 0 ≤ k < three ⇒ k ≢ 3 ∧ ¬(k ≡ −1);
  //@ assert (three > 0) && NULL == \null;
  //@ assert three == 3 ==> 0 < three < 3; // violated: assertion
  return 0;
}
