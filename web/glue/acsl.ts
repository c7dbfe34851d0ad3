// The words of contracts, each with what it means. Highlighting and completion both read them.

/** The clauses of a function's contract, and what else stands outside functions. */
export const OUTER_CLAUSES = {
  requires: "what each caller must ensure",
  ensures: "what holds on return",
  assigns: "all that it may write",
  behavior: "names one case of the contract",
  assumes: "when the behavior applies",
  "complete behaviors": "some behavior always applies",
  "disjoint behaviors": "at most one behavior applies",
  decreases: "falls with each recursive call",
  terminates: "when it must return",
  exits: "what holds if it calls exit",
  "type invariant": "holds of each object of a type",
  predicate: "names a condition",
  logic: "names a term",
  lemma: "a fact to be proved",
  axiomatic: "a group of definitions",
  axiom: "a fact taken for granted",
  ghost: "code for the proof alone",
};

/** The clauses inside a function's body. */
export const INNER_CLAUSES = {
  "loop invariant": "holds before each round",
  "loop assigns": "all that the loop may write",
  "loop variant": "falls with each round",
  assert: "must hold here",
  check: "must hold here, and is not assumed",
  admit: "is assumed here",
  ghost: OUTER_CLAUSES.ghost,
};

export const TERMS = {
  "\\result": "the value returned",
  "\\old": "(e): its value on entry",
  "\\at": "(e, Label): its value there",
  "\\forall": "integer k; range ==> claim",
  "\\exists": "integer k; range && claim",
  "\\valid": "(p + (0 .. n - 1)): may be written",
  "\\valid_read": "(p): may be read",
  "\\separated": "(p, q): they do not overlap",
  "\\list": "(x, next): a list that ends in null",
  "\\dll": "(x, next, prev): a doubly linked list",
  "\\cyclic": "(x, next): next leads back to x",
  "\\reach": "(x, next*, y): such a path joins them",
  "\\disjoint": "(x, y, next): no cell is reached by both",
  "\\unshared": "(x, next): no cell has two predecessors",
  "\\nothing": "no memory",
  "\\null": "the null pointer",
  "\\true": "",
  "\\false": "",
  "\\in": "x \\in (1 .. 9)",
};

export const LABELS = {
  Pre: "on entry",
  Post: "on return",
  Old: "on entry, in a contract",
  Here: "now",
  LoopEntry: "before the first round",
  LoopCurrent: "at the start of this round",
};

export const TYPES = { integer: "unbounded", boolean: "true or false" };

/** What <contracts.h> defines. */
export const MACROS = {
  REQUIRES: `(e): ${OUTER_CLAUSES.requires}`,
  ENSURES: `(e): ${OUTER_CLAUSES.ensures}`,
  RESULT: `(type): ${TERMS["\\result"]}`,
  OLD: TERMS["\\old"],
};

/** Words that start or continue the name of a clause, with some that Invar only reads. */
export const CLAUSE_WORDS = new Set([
  ...Object.keys({ ...OUTER_CLAUSES, ...INNER_CLAUSES }).flatMap((name) => name.split(" ")),
  ...["allocates", "frees", "reads", "inductive", "case", "global", "for"],
]);

export const C_TYPES = new Set(
  "void char short int long float double signed unsigned _Bool const struct union enum size_t real".split(
    " ",
  ),
);
