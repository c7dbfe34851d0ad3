//! Random programs that work the memory abstraction hard: blocks of any size, strings, lists,
//! punning, and recursion that shares its locals. Each load goes to a variable, where it is seen.

use fastrand::Rng;

const PRELUDE: &str = "\
#include <stdlib.h>
#include <string.h>
unsigned char __VERIFIER_nondet_uchar(void);
#define ANY(limit) (__VERIFIER_nondet_uchar() % (limit))
struct node { int value; struct node *next; unsigned low : 3; int high : 7; short tail; };
union pun { int whole[3]; char bytes[12]; short halves[6]; float real; int *pointer; } pun;
int seen, other, fixed[6] = {1, 2, 300}, *shared = fixed;
struct node *list, anchor, pool[3];
static int walk(int depth, int *out, struct node *item);
static int is_small(int x) { return x < 2; }
static void put(int *to, int x) { if (x != 1) *to = x; }
static struct node *make(int x) {
  struct node *made = malloc(sizeof *made);
  if (!made) exit(0);
  made->value = x; made->next = list;
  return made;
}
";

const LOCALS: &str = "\
int n = 1 + ANY(5), i = ANY(3), j = 0, x = 1, cell = 2, row[6]; char text[8] = \"ab\";
int *heap = malloc(n * sizeof(int)), *p = &cell; struct node own = {0}, *a = &own, *b = &anchor;
if (!heap) exit(0);
";

/// A capital letter after `#` stands for a random piece of that kind.
const STATEMENTS: &[&str] = &[
    "#L = #V;",
    "#L = #V;",
    "#L = #V;",
    "x = #L;",
    "seen = #L;",
    "other = #L;",
    "j = #I;",
    "i = #I;",
    "i++;",
    "j--;",
    "#L += #K;",
    "x = i + j;",
    "n = n - is_small(i);",
    "x = (i + n) / 2;",
    "j = i % (n + 1);",
    "p = #P;",
    "shared = #P;",
    "p++;",
    "put(#P, #V);",
    "a = #N;",
    "b = #N;",
    "a->next = #N;",
    "own = *a;",
    "pool[#I] = *b;",
    "*a = pool[#I];",
    "list = make(#V);",
    "a = make(#V);",
    "b = make(0);",
    "if (list) { struct node *rest = list->next; free(list); list = rest; }",
    "free(#N);",
    "if (a->next) a = a->next;",
    "for (a = list, j = 0; a && j < 4; a = a->next, j++) seen = a->value; a = &own;",
    "for (j = 0; j < #I; j++) #A[j] = #V;",
    "for (j = 0; j < n; j++) heap[j] = #V;",
    "for (j = 0; j < 6; j++) row[j] = #V;",
    "for (j = 0; j < #I; j++) seen = #A[j];",
    "for (j = n - 1; j >= 0 && j < 9; j -= #S) heap[j] = j;",
    "for (p = row; p < row + i && p < row + 6; p++) *p = #V; p = row;",
    "for (j = 0; j < 12 && text[j]; j++) x = j;",
    "seen = strlen(text);",
    "text[#I] = 0;",
    "text[#I] = 'x';",
    "memset(#B, #K, #Z);",
    "memset(#B, 0, #Z);",
    "memmove(#B, #B, #Z);",
    "memmove(#B, #B, #Z);",
    "free(heap); heap = calloc(n + 1, sizeof(int)); if (!heap) exit(0);",
    "{ int *more = realloc(heap, (1 + ANY(6)) * sizeof(int)); if (more) heap = more; }",
    "{ int inner[n > 0 && n < 9 ? n : 1]; inner[0] = #V; p = inner; seen = p[#I]; if (#C) p = &cell; }",
    "pun.pointer = #P; p = pun.pointer;",
    "pun.real = 1.5f;",
    "p = (int *)((unsigned long)#P + 4);",
    "if (depth > 0) x = walk(depth - 1, #P, #N);",
    "if (depth > 0) x = walk(depth - 1, #P, #N);",
    "if (#C) return #V;",
    "if (#C) #T",
    "if (#C) #T else #T",
    "if (#C) { #T #T }",
    "if (#C && #C) #T",
    "for (int k = 0; k < 3 && #C; k++) { #T #T }",
    "for (int k = ANY(4); k > 0; k--) { #T #T }",
    "x = #C; #T if (x) #T",
    "x = #L; #T if (x > 1) seen = #L;",
];

fn pieces(kind: char) -> &'static [&'static str] {
    match kind {
        'K' => &["0", "1", "2", "-1", "3", "257"],
        'S' => &["1", "2"],
        'I' => &["0", "1", "2", "i", "i", "j", "n - 1", "n", "ANY(3)", "i + 1"],
        'Z' => &["2", "4", "6", "8", "ANY(7)", "4 * ANY(3)", "(n & 7) * sizeof(int)", "(i & 7)"],
        'V' => &["#K", "#K", "#L", "i", "j", "n", "x", "ANY(4)", "#L + 1"],
        'A' => &["row", "heap", "fixed", "text", "p", "pun.whole", "pun.bytes", "pun.halves"],
        'B' => &["#A", "#A", "#A + 1", "(char *)#A + #I", "a", "&own", "&p"],
        'P' => &[
            "&cell",
            "row + #I",
            "heap",
            "heap + #I",
            "fixed",
            "out",
            "shared",
            "&a->value",
            "&seen",
        ],
        'N' => &["a", "b", "&own", "&anchor", "&pool[#I]", "item", "(list ? list : b)"],
        'L' => &[
            "#A[#I]",
            "#A[#I]",
            "#A[#I]",
            "(*p)",
            "(*out)",
            "(*shared)",
            "cell",
            "a->value",
            "b->value",
            "a->low",
            "b->high",
            "own.tail",
            "item->value",
            "pool[#I].value",
            "pool[#I].low",
            "((char *)p)[#I]",
        ],
        'C' => &[
            "(#V < #V)",
            "(#V == #V)",
            "(#L != 0)",
            "(i < n)",
            "(j <= i)",
            "is_small(#V)",
            "ANY(2)",
            "(p == #P)",
            "(a != #N)",
            "(!a->next)",
            "(!text[#I])",
            "(p - row < #I)",
            "((long)p == (long)#P)",
            "(i > 1 || j < 1)",
        ],
        _ => STATEMENTS,
    }
}

fn expand(rng: &mut Rng, template: &str, depth: u32) -> String {
    let mut parts = template.split('#');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (kind, rest) in parts.map(|part| part.split_at(1)) {
        let choices = pieces(kind.parse().unwrap());
        let choices = if depth > 3 { &choices[..2] } else { choices };
        let choice = choices[rng.u32(..choices.len() as u32) as usize];
        let piece = expand(rng, choice, depth + 1);
        text += &if kind == "T" { format!("{{ {piece} }}\n") } else { piece };
        text += rest;
    }
    text
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut body = |most: usize| {
        let filled = if rng.bool() {
            "memset(row, 0, sizeof row); memset(heap, 0, n * sizeof(int));"
        } else {
            ""
        };
        let statements = "#T".repeat(rng.u32(1..most as u32) as usize);
        let ending = if rng.u8(..4) > 0 { "free(heap);" } else { "" };
        expand(
            &mut rng,
            &format!("{LOCALS}{filled}\n{statements}seen = #L; other = #L; {ending} return x;"),
            0,
        )
    };
    let (walk, main) = (body(5), body(10));
    format!(
        "{PRELUDE}static int walk(int depth, int *out, struct node *item) {{\n{walk}\n}}\n\
         int main(void) {{\nint depth = ANY(3), *out = &other; struct node *item = pool;\n{main}\n}}\n"
    )
}
