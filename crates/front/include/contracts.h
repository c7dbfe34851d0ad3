/* Contracts written as C, for the Invar verifier. Put them at the start of a function's body.
 *
 *   REQUIRES(e)    e holds when the function is called
 *   ENSURES(e)     e holds when it returns
 *   RESULT(type)   in ENSURES, the value that it returns
 *   OLD(e)         in ENSURES, the value that e had when it was called
 *
 * A compiler checks the types of the conditions, and makes no code of them.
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
