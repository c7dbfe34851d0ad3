//! Seeded C programs that end, and that mix types, pointers and blocks in every way.
//!
//! Each input is called in one place. The program folds what it computes into `sum`, and asserts at
//! last that this is not the input `probe`.

use fastrand::Rng;

const PRELUDE: &str = "
#include <alloca.h>
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
unsigned __VERIFIER_nondet_uint(void);
unsigned char __VERIFIER_nondet_uchar(void);
int *anywhere(void);
void scribble(int *);
struct node { int value; struct node *next; short small; unsigned low : 3; int high : 7; };
union mixed { unsigned whole; unsigned short halves[2]; unsigned char bytes[4]; float real; };
union slot { int *pointer; uintptr_t address; unsigned char bytes[sizeof(int *)]; };
static unsigned sum;
int table[80] = {1, 2, 3}, one = 1, *kept = &one;
static const unsigned char text[] = \"constant\";
static unsigned twice(unsigned x) { return 2 * x; }
static unsigned bumped(unsigned x) { one++; return x + 1; }
static void put(void **slot, void *what) { *slot = what; }
static int *escaping(int x) { int local = x; kept = &local; sum += *kept; return &one; }
static unsigned down(int n, int *p) { int own = n; if (n <= 0) return *p; *p += 1; return down(n - 1, &own) + own; }
static unsigned scratch(int n) { char *p = alloca(n + 1); p[n] = 5; return p[n]; }
static struct node *push(struct node *head, int value) {
  struct node *cell = malloc(sizeof *cell);
  if (!cell) exit(0);
  cell->value = value; cell->next = head; cell->small = 3; cell->low = value; cell->high = -1;
  return cell;
}
static int weave(int n, int *p) {
  int i = 0;
  if (n & 1) goto inside;
  while (i < n) { *p ^= 1; inside: i++; }
  return i;
}
static int pile(int n, struct node **top) { if (!n) return one; *top = push(*top, n); one ^= 2; return pile(n - 1, top); }
int main(void) {
  int a = __VERIFIER_nondet_int();
  unsigned b = __VERIFIER_nondet_uint();
  unsigned char c = __VERIFIER_nondet_uchar();
  unsigned probe = __VERIFIER_nondet_uint();
  int x = 4, y = 5, late, row[4] = {7, 8, 9, 10}, *p = &x, *q = row;
  long long wide = a;
  unsigned (*call)(unsigned) = twice;
  struct node first = {1, 0, 2, 3, 4}, second = first, *list = &first, *heap = 0;
  union mixed mix = {b};
  union slot slot = {&y};
  int *block = calloc(c % 4 + 4, sizeof *block), *others[3] = {&x, &y, &one};
  if (!block) return 0;
";

/// `E` is an expression, `I` an index below 4, `N` a number below 8, and `S` a statement.
const STATEMENTS: [&str; 52] = [
    "x = E;",
    "b = E;",
    "c = E;",
    "wide = E;",
    "late = E;",
    "*p = E;",
    "q[I] = E;",
    "row[I] = E;",
    "table[E % 80] = E;",
    "block[I] = E;",
    "p = E & 1 ? &y : &row[I];",
    "p = others[E % 3];",
    "others[E % 3] = p;",
    "q = E & 1 ? block : table + N;",
    "kept = p;",
    "if (E % 4 == 0) p = anywhere();",
    "if (E % 4 == 0) scribble(q);",
    "p = (int *)((uintptr_t)&x ^ (uintptr_t)&y ^ (uintptr_t)&x);",
    "sum += weave(N, p);",
    "sum += pile(I, &heap);",
    "put((void **)&p, &y);",
    "p = escaping(N);",
    "p = (int *)((uintptr_t)q + sizeof(int) * I);",
    "p = (int *)(((uintptr_t)p | 1) & ~(uintptr_t)1);",
    "slot.pointer = p; p = (int *)slot.address;",
    "for (unsigned i = 0; i < sizeof p; i++) ((char *)&p)[i] = slot.bytes[i];",
    "mix.bytes[I] = E;",
    "mix.halves[E & 1] = E;",
    "mix.real = N / 4.0f;",
    "list->value = E;",
    "list->low = E;",
    "list->high = E;",
    "second = *list;",
    "list = E & 1 ? &second : &first;",
    "heap = push(heap, N); list = heap;",
    "if (heap) { list = &first; struct node *rest = heap->next; free(heap); heap = rest; }",
    "if (list->next) list = list->next;",
    "memset(q, N, I * sizeof *q);",
    "memset(&second, 0, E % sizeof second);",
    "memset(table, N, sizeof table);",
    "memmove(table + I, q, N);",
    "memcpy(row, table + N, I * sizeof *row);",
    "memcpy(&mix, text + I, 3);",
    "{ int *more = realloc(block, 8 * sizeof *block); if (!more) exit(0); q = block = more; p = &x; }",
    "{ int own[I + 1]; own[0] = N; sum += own[E % 2]; }",
    "{ const int fixed = N; if (E % 8 == 0) p = (int *)&fixed; }",
    "call = E & 1 ? twice : bumped;",
    "if (E < E) { S } else { S }",
    "if (E & 1) { S S }",
    "for (int i = 0, n = I; i < n; i++) { S sum += i; if (E % 4 == 0) break; S }",
    "switch (E % 5) { case 0: S case 1 ... 2: S break; default: S }",
    "sum = sum * 3 + E;",
];

/// All are unsigned, or are converted to it.
const LEAVES: [&str; 30] = [
    "a",
    "a",
    "b",
    "b",
    "c",
    "c",
    "x",
    "y",
    "wide",
    "one",
    "N",
    "N",
    "*p",
    "q[I]",
    "row[I]",
    "block[I]",
    "table[N]",
    "text[N]",
    "mix.whole",
    "mix.bytes[I]",
    "list->value",
    "list->small",
    "list->high",
    "second.low",
    "(p == &y)",
    "(p != q)",
    "call(b)",
    "down(I, &y)",
    "scratch(I)",
    "(&row[I] - row)",
];
/// These may well be invalid, or unwritten.
const RISKY_LEAVES: [&str; 6] =
    ["late", "*kept", "q[N]", "list->next->value", "(a + x)", "(100 / a)"];
const OPERATIONS: [&str; 12] = [
    "(E + E)",
    "(E - E)",
    "(E * 5u)",
    "(E / 3u)",
    "(E >> N)",
    "(E << N)",
    "(E & 0xf0fu)",
    "(E ^ 0x55u)",
    "(unsigned)(signed char)E",
    "(unsigned)((int)E % 7)",
    "(unsigned)((int)E < (int)E)",
    "(E < E ? E : E)",
];

fn expanded(template: &str, depth: u32, random: &mut Rng) -> String {
    let mut text = String::new();
    for letter in template.chars() {
        let pick = |all: &[&'static str], random: &mut Rng| all[random.usize(..all.len())];
        let inner = match letter {
            'E' if depth < 4 && random.u8(..3) == 0 => pick(&OPERATIONS, random).into(),
            'E' if depth > 5 => "b".into(),
            'E' if random.u8(..40) == 0 => format!("(unsigned){}", pick(&RISKY_LEAVES, random)),
            'E' => format!("(unsigned){}", pick(&LEAVES, random)),
            'I' if random.bool() => "(E % 4)".into(),
            'I' => random.u8(..4).to_string(),
            'N' if random.u8(..3) == 0 => "(c % 8)".into(),
            'N' => random.u8(..8).to_string(),
            'S' if depth > 2 => "sum++;".into(),
            'S' => pick(&STATEMENTS, random).into(),
            _ => {
                text.push(letter);
                continue;
            }
        };
        text += &expanded(&inner, depth + 1, random);
    }
    text
}

pub(super) fn program(random: &mut Rng) -> String {
    let mut code = PRELUDE.to_owned();
    for _ in 0..random.u8(3..10) {
        code += &expanded("  S\n", 0, random);
    }
    for _ in 0..4 {
        code += &expanded("  sum = sum * 3 + E;\n", 3, random);
    }
    if random.bool() {
        code += "  while (heap) { struct node *rest = heap->next; free(heap); heap = rest; }\n  free(block);\n";
    }
    code + "  assert(sum != probe);\n}\n"
}
