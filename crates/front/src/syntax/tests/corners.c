// Each paragraph is preprocessed alone, by Invar and by gcc.

// Rescanning, and names that are never expanded again.
#define z z[0]
#define twice(a) twice(2 * (a))
#define alias twice
#define open alias(~
#define same(a) a
twice(y + 1) + twice(twice(z)) % same(same(alias)(0) + same)(1); open 5)

// A macro's call may be completed by the text after an expansion.
#define f(a) a * g
#define g(a) f(a)
f(2)(9)

// A painted name stays painted inside an argument.
#define id(x) x
#define self id(self
self) id(id)(1) id(id(id))(2)

// Stringifying.
#define s(...) #__VA_ARGS__
#define xs(...) s(__VA_ARGS__)
#define nothing
s(  a   +/**/b
  "q\"\n" '\\' @ \n) s() s(,) s(<: %>) xs(a nothing b) xs(a nothing+b) xs((nothing)) xs(nothing a)

// Pasting, with empty operands.
#define join(a, b, c) a ## b ## c
#define hashes # ## #
#define s(x) #x
#define xs(x) s(x)
join(1,2,3) join(,4,5) join(6,,7) join(,,) join(<,<,=) join(1,e,+) join(L,,"s") join(x y,,z w) xs(a hashes b)

// Rejected: the result of a paste is two tokens.
#define join(a, b) a ## b
join(+, -)

// Variadic macros.
#define log(format, ...) f(format, ## __VA_ARGS__)
#define named(format, rest...) f(format, ## rest) #rest
#define only(...) f(0, ## __VA_ARGS__)
#define nothing
log(1) log(1,) log(1, 2, 3) log(1, nothing) named(1) named(1, 2, (3, 4)) only() only(1)

// Optional text.
#define nothing
#define f(a, ...) g(a __VA_OPT__(,) __VA_ARGS__) #__VA_OPT__(a  a) x ## __VA_OPT__(y z) ## w
f(1) f(1,) f(1, nothing) f(1, 2, 3)

// An argument is expanded once, and only if it is used.
#define twice(x) x x
#define unused(x)
twice(__COUNTER__) unused(__COUNTER__) __COUNTER__

// Directives inside arguments, and a name with no call.
#define f(x) [x]
f(
#ifdef f
1
#else
2
#endif
) f
#define g 3
g f

// Splices and digraphs.
%:def\
ine lo\
ng(x) %:x x%:%:x \
  end
long(a) "str\
ing" /\
* comment *\
/ +\
+ // comment \
continued
<: :> <% %>

// Lines.
__LINE__
#line 100 "other.c"
__LINE__ __FILE__
# 7 "third.c" 1
#define here __LINE__
here

// Conditions.
#define HAS defined(HAS) && defined MISSING == 0
#if HAS && (1 || 1 / 0) && !(0 && 1 % 0) && -1 > 0u && 'ab' == 0x6162 && L'\xff' == 255
yes
#elif 1 / 0
#endif
#if 0
don't "mind
#unknown
#if 1
#else
#endif
#elif __has_include(<stdio.h>) && !__has_include("missing.h") && defined __has_include
found
#endif

// Saved macros.
#define X 1
#pragma push_macro("X")
#undef X
X
#define X 2
X
#define restore _Pragma("pop_macro(\"X\")")
restore X

// Numbers that swallow their neighbours.
#define E 1
#define x 2
0xE+x 1.E 1e+x .5x 1 .x $x

// Rejected: too many arguments.
#define f(x) x
f(1, 2)

// Rejected: no end.
#if 1

// Rejected: two of `#else`.
#if 1
#else
#else
#endif

// Rejected: no operand.
#if 1 +
#endif

// Rejected: asked for.
#error stop
