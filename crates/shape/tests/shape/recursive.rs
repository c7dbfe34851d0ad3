//! Random recursive programs on lists and trees, with the probes and faults of the other generator.
//!
//! Probes stand in the callees too, before and after their calls. The callers keep pointers into what
//! they pass, so that there are cutpoints, and the cells have links back to their callers' cells.

use fastrand::Rng;

use crate::generator::{PRELUDE, pick, plant_fault, probes};

/// A function's body, and a statement of `main` that calls it as `$`. Each function takes `p`, `q` and
/// `n`. `@` is a place for probes, and `#` a random datum.
type Operation = (&'static str, &'static str);

/// The first of a family builds, and the last frees.
const LISTS: &[Operation] = &[
    (
        "if (!ANY) return 0;\nr = make(#);\nr->a = $(0, 0, n + 1);\nif (g && r->a) r->a->b = r;\nm++;\n@return r;",
        "p = $(0, 0, 0);\nn = m;",
    ),
    (
        "if (!p || !p->a) return p;\nq = p->a;\np->a = 0;\nr = $(q, 0, n);\nq->a = p;\n@return r;",
        "p = $(p, 0, 0);",
    ),
    ("if (!p) return q;\nr = p->a;\np->a = q;\n@return $(r, p, n);", "p = $(p, 0, 0);"),
    (
        "if (!p || ANY) return p;\nm++;\nr = $(p->a, q, n + 1);\n@return r;",
        "m = 0;\nq = $(p, q, 0);",
    ),
    (
        "if (p && ANY) {\nr = $(p->a, q, n);\np->a = r;\n@return p;\n}\nq->a = p;\nreturn q;",
        "r = make(#);\np = $(p, r, 0);\nn++;",
    ),
    (
        "if (!p) return 0;\nif (ANY) {\nr = p->a;\nfree(p);\nm++;\nreturn r;\n}\nr = $(p->a, 0, n);\np->a = r;\n@return p;",
        "q = r = 0;\nm = 0;\np = $(p, 0, 0);",
    ),
    (
        "if (!p) return q;\nr = make(p->data);\ns = $(p->a, q, n);\nr->a = s;\n@return r;",
        "p = $(p, p, 0);",
    ),
    (
        "if (!p) return 0;\np->data = #;\np->c = q;\nf = !f;\n$(p->a, ANY ? p : q, n);\n@return p;",
        "$(p, 0, 0);",
    ),
    (
        "if (!p) return 0;\n@if (p->b && ANY) p->b->data = #;\nif (ANY) p->b = 0;\n$(p->a, 0, n);\nif (p->a && ANY) kept = p->a->b;\n@return p;",
        "$(p, 0, 0);\nr = kept;",
    ),
    (
        "if (!p || n <= 0) return p;\nr = $(p->a, 0, n - 1);\nif (ANY) kept = p;\n@return r;",
        "r = $(p, 0, n - f);",
    ),
    (
        "if (!p) return 0;\nstruct node local = *p;\nif (q && ANY) q->data = #;\nr = $(local.a, &local, n);\np->data = local.data;\n@return r;",
        "$(p, 0, 0);",
    ),
    (
        "if (!p) return 0;\n$(p->a, 0, n);\nfree(p);\nreturn 0;",
        "$(p, 0, 0);\np = q = r = kept = 0;",
    ),
];
const TREES: &[Operation] = &[
    (
        "if (!ANY) return 0;\nr = make(#);\nif (g) r->c = p;\ns = $(g ? r : 0, 0, n);\nr->a = s;\ns = $(g ? r : 0, 0, n);\nr->b = s;\nreturn r;",
        "p = $(0, 0, 0);",
    ),
    (
        "if (!p) return make(#);\nif (ANY) {\nr = $(p->a, 0, n);\np->a = r;\n} else {\nr = $(p->b, 0, n);\np->b = r;\n}\n@return p;",
        "p = $(p, 0, 0);",
    ),
    (
        "if (!p) return 0;\nr = p->a;\np->a = p->b;\np->b = r;\n$(p->a, 0, n);\n@return p;",
        "$(p, 0, 0);",
    ),
    ("if (!p || ANY) return p;\nr = $(ANY ? p->a : p->b, 0, n);\n@return r;", "q = $(p, 0, 0);"),
    (
        "if (!p) return 0;\nif (!p->a) {\nr = p->b;\nfree(p);\nreturn r;\n}\nr = $(p->a, 0, n);\np->a = r;\n@return p;",
        "q = r = 0;\np = $(p, 0, 0);",
    ),
    (
        "if (!p) return 0;\n$(p->a, 0, n);\n$(p->b, 0, n);\nfree(p);\nreturn 0;",
        "$(p, 0, 0);\np = q = r = 0;",
    ),
];

/// With `LIMITED` defined as 1, a run ends when it wants a sixth cell.
pub fn program(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let (family, links): (_, &[&str]) = match random.u8(..4) {
        0 => (TREES, &["a", "a", "b", "b", "c"]),
        _ => (LISTS, &["a", "a", "a", "a", "a", "b", "c"]),
    };
    let mut operations = vec![family[0]];
    operations.extend((0..random.usize(1..3)).map(|_| family[random.usize(1..family.len() - 1)]));
    operations.extend(family.last());
    let faults = [0, 0, 10, 25][random.usize(..4)];
    let mut functions =
        format!("{PRELUDE}struct node *kept;\nint m, f, g = {};\n", random.u8(..3) / 2);
    let mut main =
        "int main(void) {\nstruct node *p = 0, *q = 0, *r = 0;\nint n = 0;\n".to_string();
    for (number, (body, call)) in operations.into_iter().enumerate() {
        let has_probes = random.bool();
        let mut fill = |text: &str| {
            let lines = text.lines().map(|line| {
                let (probed, line) =
                    line.strip_prefix('@').map_or((false, line), |it| (has_probes, it));
                let is_faulty = random.u8(..) < faults
                    && !line.starts_with("return")
                    && !line.starts_with("struct");
                let line = if is_faulty { plant_fault(random, line) } else { line.into() };
                let line = line.replace('#', pick(random, &["0", "1", "2", "f", "1 + ANY", "n"]));
                let probes = if probed { probes(random, links) } else { String::new() };
                probes + &line.replace('$', &format!("step{number}")) + "\n"
            });
            lines.collect::<String>()
        };
        functions += &format!(
            "static struct node *step{number}(struct node *p, struct node *q, int n) {{\n"
        );
        functions += &format!("struct node *r = 0, *s = 0;\n{}}}\n", fill(body));
        main += &fill(call);
        main += &probes(random, links);
    }
    functions + &main + "return 0;\n}\n"
}
