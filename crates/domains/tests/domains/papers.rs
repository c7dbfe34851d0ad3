//! What each domain must know, mostly on the examples of its paper, and what it must not.

use invar_domains::*;
use invar_ir::{BinaryOp, Comparison};
use invar_report::Domain::{self, *};
use invar_report::{Hint, Reduction, SubPolyhedra};

use crate::{form, selection, top};

/// The names of the first dimensions. `s` is an extent.
const NAMES: &str = "xyzsijkn";

/// A state, with statements on it written as in `2x - y <= 3`.
#[derive(Clone)]
pub struct Run(pub Product);

fn dimension(name: &str) -> Dimension {
    Dimension(NAMES.find(name).unwrap() as u64)
}

impl Run {
    pub fn new(domains: &[Domain]) -> Self {
        Self(top(domains))
    }

    fn sum(&self, text: &str) -> Term {
        let text = text.replace("- ", "+ -");
        let summands = text.split('+').map(str::trim).map(|summand| {
            let (digits, name) =
                summand.split_at(summand.trim_end_matches(char::is_alphabetic).len());
            let factor = digits.parse().unwrap_or(if digits == "-" { -1 } else { 1 });
            match name {
                "" => Term::constant(factor),
                _ => Term::dimension(dimension(name), self.0.range(dimension(name))).times(factor),
            }
        });
        summands.reduce(|a, b| a.plus(&b)).unwrap()
    }

    fn condition(&self, text: &str) -> (Term, Comparison) {
        use Comparison::*;
        let all = [
            ("==", Equal),
            ("!=", NotEqual),
            ("<=", LessOrEqual),
            (">=", LessOrEqual),
            ("<", Less),
        ];
        let (sign, comparison) = all.into_iter().find(|it| text.contains(it.0)).unwrap();
        let (left, right) = text.split_once(sign).unwrap();
        let (left, right) = if sign == ">=" { (right, left) } else { (left, right) };
        (self.sum(left).minus(&self.sum(right)), comparison)
    }

    pub fn assume(mut self, text: &str) -> Self {
        let (difference, comparison) = self.condition(text);
        assert_eq!(self.0.assume(&difference, comparison), Ok(()), "{text}");
        self
    }

    pub fn assign(mut self, text: &str) -> Self {
        let (name, value) = text.split_once(" = ").unwrap();
        self.0.assign(dimension(name), &self.sum(value));
        self
    }

    fn forget(mut self, name: &str) -> Self {
        self.0.forget(dimension(name));
        self
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0.join(&other.0))
    }

    /// The head of a loop, after one join and then widenings.
    fn repeat(mut self, body: impl Fn(Self) -> Self) -> Self {
        for round in 0..20 {
            let next = body(self.clone());
            if next.0.is_within(&self.0) {
                return self;
            }
            self.0 = self.0.merge(&next.0, if round < 1 { Merge::Join } else { Merge::Widen(&[]) });
        }
        panic!("no fixpoint: {:?}", self.0)
    }

    fn proves(&self, text: &str) -> bool {
        let (difference, comparison) = self.condition(text);
        self.0.decide(&difference, comparison) == Truth::True
    }
}

#[test]
fn signs_and_constants_know_no_more_than_they_should() {
    let run = Run::new(&[Signs]).assign("x = 5").assign("y = -3x").assume("z != 0");
    assert!(run.proves("y < 0") && run.proves("z != 0") && !run.proves("x < 10"));
    let run = Run::new(&[Constants]).assign("x = 5").assign("y = 2x").assume("z < 3");
    assert!(run.proves("y == 10") && !run.proves("z < 3"));
    assert!(!run.join(&run.clone().assign("x = 6")).proves("x < 10"));
}

#[test]
fn congruences_and_intervals_tighten_each_other() {
    let head = |domains| {
        Run::new(domains).assign("x = 1").repeat(|it| it.assume("x < 100").assign("x = x + 4"))
    };
    assert!(head(&[Congruences]).proves("x != 7") && !head(&[Congruences]).proves("x >= 0"));
    let run = head(&[Intervals, Congruences]).assume("x >= 6").assume("x <= 12");
    assert!(run.proves("x == 9"));
}

#[test]
fn pentagons_keep_the_index_of_a_binary_search_inside() {
    // `i` and `j` are the ends, and `k` the middle.
    let middle = |run: Run| {
        let mut run = run.assume("i <= j");
        let half = run.sum("i + j").binary(BinaryOp::ShiftRight, Term::constant(1));
        run.0.assign(dimension("k"), &half);
        run
    };
    let start = Run::new(&[Pentagons]).assume("n >= 0").assign("s = 4n").assign("i = 0");
    let head = start.assign("j = n - 1").repeat(|run| {
        let run = middle(run);
        run.clone().assign("i = k + 1").join(&run.assign("j = k - 1")).forget("k")
    });
    let inside = middle(head);
    assert!(inside.proves("k >= 0") && inside.proves("k < n"));
    assert!(inside.proves("4k + 4 <= s") && inside.forget("n").proves("4k + 4 <= s"));

    let run = Run::new(&[Pentagons]).assume("x + 5 <= y").assign("z = 2x");
    assert!(run.proves("x < y") && !run.proves("x + 2 <= y") && !run.proves("z == 2x"));
}

#[test]
fn karr_finds_the_affine_hull() {
    let start = Run::new(&[Equalities]).assign("x = 2").assign("y = z + 5").assign("i = 0");
    let head = start.repeat(|run| {
        let run = run.assign("i = i + 1");
        run.clone().assign("x = x + 1").assign("y = y + 3").join(&run.assign("z = z - 2"))
    });
    assert!(head.proves("y - z + 1 == 2i + x + 4") && !head.proves("i >= 0"));
    let sum = Run::new(&[Equalities]).assume("x == y").assign("x = x + z").assign("y = 2y");
    assert!(sum.proves("2x == y + 2z"));
}

#[test]
fn octagons_close_over_the_integers() {
    let run = Run::new(&[Octagons]).assume("x + y <= 3").assume("x - z <= 0").assume("z <= y");
    assert_eq!(run.0.range(dimension("x")).high(), 1);
    assert!(run.forget("z").proves("x <= y"));
}

#[test]
fn octagons_bound_a_random_walk() {
    let start = Run::new(&[Octagons]).assume("n >= 0").assign("x = 0").assign("i = 1");
    let head = start.repeat(|run| {
        let run = run.assume("i <= n");
        run.clone().assign("x = x + 1").join(&run.assign("x = x - 1")).assign("i = i + 1")
    });
    assert!(head.proves("x <= n") && head.proves("x + n >= 0"));
}

/// Miné's chain, which never ends if each widening starts from the closure of the last.
#[test]
fn a_widening_starts_from_what_was_not_closed() {
    for domain in [Octagons, Subpolyhedra, Polyhedra] {
        let near = |far: i128| {
            let run = Run::new(&[domain]).assume("y - z <= 1").assume("z - y <= 1");
            run.assume(&format!("y - x <= {far}")).assume(&format!("z - x <= {}", far + 1)).0
        };
        let (mut limit, mut ascents) = (near(1), 0);
        for far in 2..50 {
            if !near(far).is_within(&limit) {
                (limit, ascents) = (limit.merge(&near(far), Merge::Force), ascents + 1);
            }
        }
        assert!(ascents <= 2 && Run(limit).proves("y - z <= 1"));
    }
}

fn with_hints(reduction: Reduction, hints: &[Hint]) -> Run {
    let subpolyhedra = SubPolyhedra { reduction, hints: hints.iter().copied().collect() };
    Run(Product::new(&Selection {
        subpolyhedra,
        hints: vec![form(&[3, -1, 1])],
        ..selection(&[Subpolyhedra])
    }))
}

#[test]
fn the_join_of_subpolyhedra_makes_slack_variables_uniform() {
    for reduction in [Reduction::Simplex, Reduction::Basis] {
        let run = with_hints(reduction, &[]);
        let first = run.clone().assume("x - y <= 0").assume("y - z <= 0");
        assert!(first.join(&run.clone().assume("x - z <= 5")).proves("x - z <= 5"));
        // The paper's loop, whose invariant has four variables.
        let head =
            run.assume("x - y >= i - j").repeat(|it| it.assign("x = x - 2").assign("i = i - 2"));
        assert!(head.assume("x <= y").proves("i <= j"));
    }
}

#[test]
fn each_hint_recovers_what_no_other_part_of_the_join_does() {
    let point = |run: &Run, x: i32, y: i32| {
        run.clone().assign(&format!("x = {x}")).assign(&format!("y = {y}"))
    };
    let triangle =
        |run: &Run, far| point(run, 0, 0).join(&point(run, 0, 1)).join(&point(run, far, 0));
    type Case<'a> = &'a dyn Fn(&Run) -> bool;
    let cases: [(Hint, Case); 4] = [
        (Hint::Dropped, &|run| {
            run.clone().assume("x == 3y").join(&point(run, 0, 1)).proves("x <= 3y")
        }),
        (Hint::Templates, &|run| triangle(run, 1).proves("x + y <= 1")),
        (Hint::Hulls, &|run| triangle(run, 5).proves("x + 5y <= 5")),
        (Hint::Program, &|run| {
            let (first, second) = (run.clone().assume("y >= 0"), run.clone().assume("y >= 3"));
            let first = first.assume("x <= 0").assume("z <= 0");
            first.join(&second.assume("x <= 1").assume("z <= 0")).proves("3x + z <= y")
        }),
    ];
    for (hint, case) in cases {
        for reduction in [Reduction::Simplex, Reduction::Basis] {
            assert!(case(&with_hints(reduction, &[hint])), "{hint}");
            assert!(!case(&with_hints(reduction, &[])), "{hint}");
        }
    }
}

/// The first example of Cousot and Halbwachs.
#[test]
fn polyhedra_find_slopes_with_no_template() {
    let head = Run::new(&[Polyhedra]).assign("i = 2").assign("j = 0").repeat(|run| {
        run.clone().assign("i = i + 4").join(&run.assign("j = j + 1").assign("i = i + 2"))
    });
    assert!(head.proves("2j + 2 <= i") && head.proves("j >= 0"));
}

#[test]
fn factors_pool_their_relations() {
    let prove = |domains| {
        Run::new(domains).assume("x < n").assign("y = 2x").assign("z = 2n").proves("y + 2 <= z")
    };
    assert!(
        prove(&[Pentagons, Equalities]) && !prove(&[Pentagons]) && !prove(&[Intervals, Equalities])
    );
}

#[test]
fn an_index_below_a_length_lies_inside_the_block() {
    for top in [
        Product::light(32),
        top(&[Pentagons]),
        top(&[Octagons]),
        top(&[Subpolyhedra]),
        top(&[Polyhedra]),
    ] {
        let run = Run(top).assume("x >= 0").assume("s >= x + 4n").assume("i < n").assume("j <= i");
        assert!(run.proves("x + 4j + 4 <= s") && !run.proves("x + 4j + 5 <= s"));
        assert!(run.forget("n").proves("x + 4j + 4 <= s"));
    }
}

#[test]
fn a_remainder_lies_below_its_divisor() {
    for top in [Product::light(32), top(&[Pentagons]), top(&[Octagons]), top(&[Subpolyhedra])] {
        let mut run = Run(top).assume("n >= 1");
        run.0.assign(dimension("i"), &run.sum("x").binary(BinaryOp::Remainder, run.sum("n")));
        assert!(run.proves("i < n"));
    }
}
