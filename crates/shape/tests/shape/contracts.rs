//! Random list programs with random contracts, against the interpreter on all small heaps.
//!
//! Up to renaming, every way to link up to five cells by `next` and to point the parameters at them
//! is run. `prev`, `key` and the other inputs are chosen by the seed.

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_ir::*;
use invar_report::Options;
use invar_transform::{Calls, Loops, Mode, extract, modular};

use crate::{compile, seeds};

const MOST_CELLS: usize = 5;
/// A run with more steps than this does not end.
const MOST_STEPS: u32 = 700;

fn any<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

const PRECONDITIONS: &[&str] = &[
    "\\list(a, next) && \\list(b, next) && \\disjoint(a, b, next)",
    "\\list(a, next) && \\list(b, next)",
    "\\list(a, next) && \\valid(b) && !\\reach(a, next*, b)",
    "\\list(a, next) && \\reach(a, next*, b)",
    "\\list(a, next) && (b == \\null || \\valid(b) && b->next == \\null)",
    "\\dll(a, next, prev) && \\reach(a, next*, b)",
    "\\dll(a, next, prev) && \\list(b, next) && \\disjoint(a, b, next)",
    "\\cyclic(a, next) && \\list(b, next)",
    "\\cyclic(a, next) && \\cyclic(b, next)",
    "\\list(a, next) && \\list(b, next) && \\forall struct node *v; \\reach(a, next*, v) ==> v->key > 0",
    "\\valid(a) && \\list(a->next, next) && \\list(b, next) && \\unshared(a, next)",
    "\\list(a, next) && b == a && \\forall struct node *v; \\reach(a, next*, v) ==> v->prev == a",
];

/// `X`, `Y` and `Z` stand for variables.
const STATEMENTS: &[&str] = &[
    "X = Y;",
    "if (X) Y = X->next;",
    "if (X) X->next = Y;",
    "if (X) X->next = 0;",
    "if (X) X->prev = Y;",
    "if (X && X->next) X->next = X->next->next;",
    "if (X && Y && X != Y) { Y->next = X->next; X->next = Y; }",
    "if (X) X->key = k;",
    "if (X && X->key > k) Y = X;",
    "if (X) { t = X->next; free(X); X = t; }",
    "t = malloc(sizeof *t); if (t) { t->key = 1; t->prev = 0; t->next = X; X = t; }",
    "X = Y; while (X && X->next) X = X->next;",
    "X = Y; while (X && X != Z && choose()) X = X->next;",
    "for (t = X; t; t = t->next) t->key = 1;",
    "for (t = X; t; t = t->next) t->prev = Y;",
    "for (t = X; t && t->next; t = t->next) t->next->prev = t;",
    "while (X && choose()) { t = X->next; X->next = Y; Y = X; X = t; }",
    "Y = 0; while (X) { t = X->next; X->next = Y; Y = X; X = t; }",
    "{ struct node **link = &r; while (*link && (*link)->key != k) link = &(*link)->next; if (*link) *link = (*link)->next; }",
    "X = append(X, Y);",
    "X = skip(X);",
    "cut(X);",
    "X = turn(X);",
    "X = drop(X);",
];

const CLAUSES: &[&str] = &[
    "\\list(X, next)",
    "!\\list(X, next)",
    "\\cyclic(X, next)",
    "\\dll(X, next, prev)",
    "\\disjoint(X, Y, next)",
    "\\unshared(X, next)",
    "X == \\null || \\reach(Y, next*, X)",
    "!\\reach(X, next*, Y)",
    "!\\reach(X, (next|prev)*, Y)",
    "X == \\null || \\valid(X)",
    "\\forall struct node *v; v->next == \\old(v->next)",
    "\\forall struct node *v; v->key == \\old(v->key)",
    "\\forall struct node *v; v->prev == \\old(v->prev)",
    "\\forall struct node *v; v->next != v",
    "\\forall struct node *v; \\reach(X, next*, v) ==> v->key > 0",
    "\\forall struct node *v; \\reach(X, next*, v) ==> v->prev == Y",
    "\\forall struct node *v; \\reach(X, next*, v) ==> \\old(\\reach(a, next*, v) || \\reach(b, next*, v))",
    "\\forall struct node *v; \\old(\\reach(a, next*, v)) ==> \\reach(X, next*, v)",
    "\\forall struct node *v; \\old(\\reach(a, next*, v) || \\reach(b, next*, v)) || v->next == \\old(v->next)",
    "\\forall struct node *v; \\old(\\reach(b, next*, v)) ==> v->next == \\old(v->next)",
    "\\forall struct node *u, *v; \\old(\\reach(a, next*, u) && u->next == v) ==> v->next == u",
    "\\forall struct node *u, *v; \\reach(X, next*, u) && \\reach(u, next*, v) ==> \\old(\\reach(u, next*, v))",
    "\\exists struct node *v; \\reach(X, next*, v) && v->next == Y",
];

const HELPERS: &str = "
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
#define choose __VERIFIER_nondet_int
struct node { struct node *next, *prev; int key; };
static struct node *append(struct node *x, struct node *y) {
  if (!x) return y;
  x->next = append(x->next, y);
  return x;
}
static struct node *skip(struct node *x) { return x && choose() ? skip(x->next) : x; }
/*@ ensures \\forall struct node *v; \\reach(\\result, next*, v) ==> \\old(\\reach(x, next*, v));
    ensures x == \\null || \\old(x->next) == \\null || \\old(x->next)->next == x; */
static struct node *turn(struct node *x) {
  if (!x || !x->next) return x;
  struct node *second = x->next;
  x->next = 0;
  struct node *turned = turn(second);
  second->next = x;
  return turned;
}
/*@ ensures \\forall struct node *v; v == x || v->next == \\old(v->next); */
static struct node *drop(struct node *x) {
  if (!x || choose()) return x ? x->next : 0;
  x->next = drop(x->next);
  return x;
}
/*@ requires x == \\null || \\valid(x);
    ensures x == \\null || x->next == \\null;
    ensures \\forall struct node *v; v != x ==> v->next == \\old(v->next); */
static void cut(struct node *x) { if (x) x->next = 0; }
";

fn code(random: &mut Rng) -> String {
    let fill = |random: &mut Rng, forms: &[&str], names: &[&str]| {
        let form = any(random, forms).to_string();
        ["X", "Y", "Z"].iter().fold(form, |text, hole| text.replace(hole, any(random, names)))
    };
    let body: Vec<_> =
        (0..random.usize(1..4)).map(|_| fill(random, STATEMENTS, &["p", "q", "r"])).collect();
    let clauses: Vec<_> =
        (0..3).map(|_| fill(random, CLAUSES, &["a", "b", "\\result", "\\result"])).collect();
    format!(
        "{HELPERS}/*@ requires {};\n ensures {}; */\nstruct node *f(struct node *a, struct node *b, int k) {{
         struct node *p = a, *q = b, *r = a, *t;\n{}\nreturn {};\n}}\n",
        any(random, PRECONDITIONS),
        clauses.join(";\n ensures "),
        body.join("\n"),
        any(random, &["p", "q", "r"]),
    )
}

/// Adds each way to go on from `pointers`: two roots, and then the `next` of each cell. Cells are
/// numbered as they are met, and one that nothing has met comes only when all others are done.
fn linkings(pointers: &mut Vec<usize>, cells: usize, all: &mut Vec<Vec<usize>>) {
    if pointers.len() == 2 + cells {
        all.push(pointers.clone());
        if cells < MOST_CELLS {
            linkings(pointers, cells + 1, all);
        }
        return;
    }
    for target in 0..=MOST_CELLS.min(cells + 1) {
        pointers.push(target);
        linkings(pointers, cells.max(target), all);
        pointers.pop();
    }
}

fn inputs(program: &Program, pointers: &[usize], random: &mut Rng) -> Inputs {
    let given = program.given_heap(EntryId::new(0)).unwrap();
    let (roots, links) = pointers.split_at(2);
    let style = random.u8(..4);
    let member = |random: &mut Rng, cell: usize, name: &str| match (name, style) {
        ("next", _) => links[cell - 1],
        ("prev", 0 | 1) if cell == roots[0] => 0,
        ("prev", 0 | 1) => {
            links.iter().position(|&next| next == cell).map_or(0, |before| before + 1)
        }
        ("prev", 2) => roots[0],
        ("prev", _) => random.usize(..=links.len()),
        _ => random.usize(usize::from(style.is_multiple_of(2))..3),
    };
    let cell = |cell| {
        given.types[0].members.iter().map(|it| Int::from(member(random, cell, &it.name))).collect()
    };
    let heap = ConcreteHeap {
        cells: vec![(1..=links.len()).map(cell).collect()],
        roots: roots.iter().map(|&root| root.into()).collect(),
    };
    let mut inputs = given.inputs(EntryId::new(0), &heap);
    let is_free =
        |site: &InputSite| site.source != InputSource::Layout && site.source != InputSource::Given;
    for (site, _) in program.inputs.iter_enumerated().filter(|it| is_free(it.1)) {
        let choice = |_| Repeat { value: u8::from(random.u8(..3) > 0).into(), count: 1 };
        inputs.streams.entry(Stream::Site(site)).or_insert_with(|| (0..6).map(choice).collect());
    }
    inputs
}

/// The checks that runs fail, with the number of cells, in the order of the heaps.
fn failures(program: &Program, heaps: &[Vec<usize>], random: &mut Rng) -> Vec<(CheckId, usize)> {
    let mut failed = Vec::new();
    for pointers in heaps {
        let (inputs, mut steps) = (&inputs(program, pointers, random), 0);
        let visit = &mut |_, _, _: &invar_interp::View| {
            steps += 1;
            steps < MOST_STEPS
        };
        let run =
            Task::new(
                |fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await },
            );
        failed.extend(run.finish().map(|check| (check, pointers.len() - 2)));
    }
    failed
}

/// What the whole engine finds in a while, or the logic alone.
fn findings(program: &Program, has_graphs: bool) -> Vec<Finding> {
    let (board, all) = (&Board::new(program), &mut Vec::from_iter(program.checks.indices()));
    let mut task = Task::new(|fuel| async move {
        match has_graphs {
            true => invar_shape::verify(program, board, &fuel).await,
            false => _ = invar_shape::contracts::deduce(program, board, 0, all, &fuel).await,
        }
    });
    task.advance(12_000_000);
    board.collect()
}

#[test]
fn no_answer_disagrees_with_the_runs_on_all_small_heaps() {
    let mut heaps = Vec::new();
    linkings(&mut Vec::new(), 0, &mut heaps);
    heaps.sort_by_key(Vec::len);
    let (mut proved, mut violated, mut failing) = (0, 0, 0);
    for seed in seeds(0..6) {
        let random = &mut Rng::with_seed(seed);
        let code = code(random);
        let whole = compile(&code, &Options::default());
        let is_wanted =
            |&entry: &EntryId| whole.functions[whole.entries[entry].subject].name == "f";
        let entry = [whole.entries.indices().find(is_wanted).unwrap()];
        let original = extract(&whole, &entry);
        let mut least = vec![None; whole.checks.len()];
        for (own, cells) in failures(&original.program, &heaps, random) {
            least[original.checks[own].unwrap().index()].get_or_insert(cells);
        }
        failing += least.iter().flatten().count();
        let by_contracts = modular(&whole, Mode { calls: Calls::Always, loops: Loops::Kept });
        let by_contracts = by_contracts.differs().then(|| extract(&by_contracts.program, &entry));
        let views = [(&original, true), (&original, false)]
            .into_iter()
            .chain(by_contracts.iter().map(|it| (it, true)));
        for (position, (view, has_graphs)) in views.enumerate() {
            let (program, context) =
                (&view.program, format!("seed {seed}, view {position}\n{code}"));
            let fewest = |own: CheckId| *least.get(view.checks[own]?.index())?;
            for finding in findings(program, has_graphs) {
                match finding {
                    Finding::Proved { safe, unreached, .. } => {
                        for check in safe.into_iter().chain(unreached) {
                            let Check { claim, kind, .. } = &program.checks[check];
                            assert_eq!(fewest(check), None, "{claim} is proved: {context}");
                            proved += usize::from(*kind == CheckKind::Postcondition);
                        }
                    }
                    Finding::Violated { check, inputs } if position < 2 => {
                        let count =
                            &inputs.streams[&Stream::Site(program.theory.heaps[0].types[0].count)];
                        let is_smallest =
                            fewest(check).is_none_or(|cells| count[0].value <= cells.into());
                        assert!(
                            is_smallest,
                            "a smaller heap breaks {}: {context}",
                            program.checks[check].claim
                        );
                        violated += 1;
                    }
                    _ => {}
                }
            }
        }
    }
    println!(
        "{} heaps: {proved} postconditions proved, {violated} violations, {failing} checks fail",
        heaps.len()
    );
    assert!(proved > 0 && violated > 0);
}
