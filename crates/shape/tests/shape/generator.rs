//! Random programs on lists, rings and trees.
//!
//! A program is a few correct operations on one kind of structure, with some of its lines changed
//! at random. After each operation come *probes*: assertions of random facts, of which a run meets
//! at most one. Each is a check of its own, which fails if some heap that gets there says so.

use fastrand::Rng;

pub const PRELUDE: &str = "
#include <assert.h>
#include <stdlib.h>
#include <string.h>
extern _Bool __VERIFIER_nondet_bool(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
#define ANY __VERIFIER_nondet_bool()
struct node { struct node *a, *b, *c; int data; };
unsigned made;
static struct node *make(int data) {
  struct node *cell = malloc(sizeof *cell);
  if (!cell || (LIMITED && ++made > 5))
    abort();
  cell->a = cell->b = cell->c = 0;
  cell->data = data;
  return cell;
}
static struct node *without(struct node *list, int *count) {
  if (!list)
    return 0;
  struct node *rest = without(list->a, count);
  if (list->data != 1 || list->b) {
    list->a = rest;
    return list;
  }
  free(list);
  --*count;
  return rest;
}
static int mirror(struct node *tree) {
  if (!tree)
    return 0;
  struct node *left = tree->a;
  tree->a = tree->b;
  tree->b = left;
  return mirror(tree->a) | mirror(tree->b) | tree->data;
}
";

/// `#` is a random datum. The first operation of a family builds, and the last frees.
const SINGLY: &[&str] = &[
    "while (ANY) {\nq = make(#);\nq->a = p;\np = q;\nn++;\n}",
    "if (!p) { p = make(#); n++; }\nfor (q = p; q->a;) q = q->a;\nwhile (ANY) {\nq->a = make(#);\nq = q->a;\nf = !f;\nn++;\n}",
    "q = 0;\nwhile (p) {\nr = p->a;\np->a = q;\nq = p;\np = r;\n}\np = q;",
    "q = p;\nm = 0;\nwhile (q && ANY) {\nq = q->a;\nm++;\n}",
    "for (link = &p; *link && ANY;) link = &(*link)->a;\nif (*link) {\nr = *link;\n*link = r->a;\nfree(r);\nr = q = 0;\nn--;\n}",
    "q = r = 0;\n{ int count = n;\np = without(p, &count);\nn = count;\n}",
    "{\nstruct node head = {p};\nfor (q = &head; q->a && ANY;) q = q->a;\nr = make(#);\nr->a = q->a;\nq->a = r;\np = head.a;\nq = 0;\n}",
    "for (q = p; q; q = q->a) {\nif (ANY) q->data = #;\nq->c = p;\n}",
    "for (q = p; q; q = q->a)\nwhile (ANY) {\nr = make(#);\nr->b = q->b;\nr->c = q;\nq->b = r;\n}",
    "for (q = p; q && ANY;) q = q->a;\nif (q) {\nr = make(#);\nmemcpy(r, q, sizeof *r);\nr->b = 0;\nq->a = r;\nn++;\n}",
    "while (p) {\nwhile (p->b) {\nr = p->b;\np->b = r->b;\nfree(r);\n}\nq = p->a;\nfree(p);\np = q;\nn--;\n}\nr = 0;",
];
const DOUBLY: &[&str] = &[
    "while (ANY) {\nr = make(#);\nr->a = p;\nif (p) p->b = r;\nelse q = r;\np = r;\nn++;\n}",
    "for (r = p; r && ANY;) r = r->a;\nif (r) {\nif (r->a) r->a->b = r->b;\nelse q = r->b;\nif (r->b) r->b->a = r->a;\nelse p = r->a;\nfree(r);\nr = 0;\nn--;\n}",
    "r = p;\np = q;\nq = r;\nwhile (r) {\ns = r->a;\nr->a = r->b;\nr->b = s;\nr = s;\n}",
    "m = 0;\nfor (r = q; r && ANY; r = r->b) {\nr->data = #;\nm++;\n}",
    "if (q)\nwhile (ANY) {\nr = make(#);\nr->b = q;\nq->a = r;\nq = r;\nf = !f;\nn++;\n}",
    "p = 0;\nwhile (q) {\nr = q->b;\nfree(q);\nq = r;\nn--;\n}\ns = 0;",
];
const RING: &[&str] = &[
    "p = make(#);\np->a = p->b = p;\nwhile (ANY) {\nr = make(#);\nr->a = p;\nr->b = p->b;\np->b->a = r;\np->b = r;\nn++;\n}",
    "while (ANY) p = p->a;",
    "for (q = p->b; q != p && ANY;) q = q->b;",
    "if (p->a != p) {\nr = p->a;\np->a = r->a;\nr->a->b = p;\nfree(r);\nq = r = 0;\nn--;\n}",
    "m = 0;\nfor (q = p->a; q != p; q = q->a) {\nq->c = p;\nm++;\n}",
    "q = p;\ndo {\nr = q->a;\nfree(q);\nq = r;\n} while (q != p);\np = q = r = 0;",
];
const TREE: &[&str] = &[
    "while (ANY) {\nq = 0;\nfor (link = &p; *link; link = ANY ? &q->a : &q->b) q = *link;\n*link = make(#);\nif (g) (*link)->c = q;\nn++;\n}",
    "for (q = p; q && ANY;) q = ANY ? q->a : q->b;",
    "m = mirror(p);",
    "for (r = q; r && ANY; r = r->c) r->data = #;",
    "if (p && p->a) {\nr = p->a;\np->a = r->b;\nif (g && r->b) r->b->c = p;\nr->b = p;\nif (g) p->c = r;\nr->c = 0;\np = r;\n}",
    "r = 0;\nwhile (p) {\nlink = &p;\nfor (q = p; q->a || q->b; q = *link) link = q->a ? &q->a : &q->b;\n*link = 0;\nfree(q);\nn--;\n}\nq = 0;",
];
const SKIPPING: &[&str] = &[
    "p = make(#);\ns = p->a = p->b = make(#);\nwhile (ANY) {\nfor (q = p; q->b != s && ANY;) q = q->b;\nr = make(#);\nr->a = q->a;\nq->a = r;\nif (ANY) {\nr->b = q->b;\nq->b = r;\n}\n}",
    "for (q = p; q->b && ANY;) q = q->b;\nfor (r = q; r != q->b && ANY;) r = r->a;",
    "while (p) {\nq = p->a;\nfree(p);\np = q;\n}\nr = s = 0;",
];

pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// A pointer, and the tests that make it safe to read.
fn path(random: &mut Rng, links: &[&str], guards: &mut Vec<String>) -> String {
    let mut path = pick(random, &["p", "p", "p", "p", "q", "q", "r"]).to_string();
    for _ in 0..random.usize(..4).min(random.usize(1..5)) {
        guards.push(path.clone());
        path = format!("{path}->{}", pick(random, links));
    }
    path
}

fn fact(random: &mut Rng, links: &[&str], guards: &mut Vec<String>) -> String {
    let (op, small) = (pick(random, &["==", "!=", "!="]), random.u8(..4));
    match random.u8(..8) {
        0 | 1 => format!("{} {op} 0", path(random, links, guards)),
        2 | 3 => format!("{} {op} {}", path(random, links, guards), path(random, links, guards)),
        4 | 5 => {
            let cell = path(random, links, guards);
            guards.push(cell.clone());
            format!("{cell}->data {} {small}", pick(random, &["==", "!=", "<"]))
        }
        6 => format!(
            "{} {} {small}",
            pick(random, &["n", "m", "f"]),
            pick(random, &["!=", "<", ">="])
        ),
        _ => format!("n - m {} {}", pick(random, &["!=", "<", ">="]), random.i8(-1..3)),
    }
}

pub fn probes(random: &mut Rng, links: &[&str]) -> String {
    let mut text = "if (ANY) { switch (__VERIFIER_nondet_uchar()) {\n".to_string();
    for case in 0..16 {
        let mut guards = vec!["1".to_string()];
        let claim =
            format!("{} || {}", fact(random, links, &mut guards), fact(random, links, &mut guards));
        text += &format!("case {case}: if ({}) assert({claim}); break;\n", guards.join(" && "));
    }
    text + "} abort(); }\n"
}

/// Drops a simple statement, or changes a variable or a field in it.
pub fn plant_fault(random: &mut Rng, line: &str) -> String {
    if line.contains(['{', '}'])
        || line.contains("if")
        || line.contains("else")
        || !line.ends_with(';')
    {
        return line.into();
    }
    let changes = [
        ("->a", "->b"),
        ("->b", "->c"),
        ("->b", "->a"),
        ("= q", "= p"),
        ("= p", "= r"),
        ("(r)", "(q)"),
    ];
    let (from, to) = changes[random.usize(..changes.len())];
    if line.contains(from) { line.replacen(from, to, 1) } else { ";".into() }
}

/// With `LIMITED` defined as 1, a run ends when it wants a sixth cell.
pub fn program(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let family = [SINGLY, SINGLY, DOUBLY, DOUBLY, RING, TREE, SKIPPING][random.usize(..7)];
    let links: &[&str] = if family == SINGLY {
        &["a", "a", "a", "a", "a", "b", "c"]
    } else {
        &["a", "a", "a", "b", "b", "b", "c"]
    };
    let mut operations = vec![family[0]];
    operations.extend((0..random.usize(1..4)).map(|_| pick(random, &family[1..family.len() - 1])));
    operations.extend(family.last());
    let mut text = format!(
        "{PRELUDE}int main(void) {{\nstruct node *p = 0, *q = 0, *r = 0, *s = 0, **link;\n"
    );
    text += &format!("int n = 0, m = 0, f = 0, g = {};\n", random.u8(..2));
    let faults = [0, 10, 25][random.usize(..3)];
    for operation in operations {
        for line in operation.lines() {
            let line = if random.u8(..) < faults { plant_fault(random, line) } else { line.into() };
            text += &line.replace('#', pick(random, &["0", "1", "2", "f", "f", "1 + ANY", "n"]));
            text += "\n";
        }
        text += &probes(random, links);
    }
    text + "return 0;\n}\n"
}
