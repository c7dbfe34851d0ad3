/* Contracts written as C, for the Invar verifier. Put them at the start of a function's body:
 *
 *   int magnitude(int x) {
 *     REQUIRES(x != INT_MIN);
 *     ENSURES(RESULT(int) >= 0);
 *     return x < 0 ? -x : x;
 *   }
 *
 * OLD(e) is the value that e had on entry. A compiler checks the types of the conditions, and
 * makes no code of them.
 */
#ifndef INVAR_CONTRACTS_H
#define INVAR_CONTRACTS_H
#ifdef __INVAR__
#define REQUIRES(e) __invar_requires(e)
#define ENSURES(e) __invar_ensures(e)
#define RESULT(type) __invar_result(type)
#define OLD(e) __invar_old(e)
#else
#define REQUIRES(e) ((void)sizeof((e) ? 1 : 0))
#define ENSURES(e) ((void)sizeof((e) ? 1 : 0))
#define RESULT(type) (*(type *)0)
#define OLD(e) (e)
#endif
#endif
