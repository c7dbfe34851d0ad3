//! The oracle and best transformers against brute force, on random formulas over small ranges.

use std::collections::BTreeSet;

use fastrand::Rng;
use invar::oracle::new_oracle;
use invar_absint::{FormulaId, Formulas, Reply, abstraction};
use invar_domains::{Constraint, Dimension, Interval, Lattice, Numeric, Product, Selection, Term};
use invar_ir::{BinaryOp, Scalar};
use invar_report::{Domain, VariantArray};

struct Problem {
    formulas: Formulas,
    unknowns: [FormulaId; 3],
    /// Two unknowns and a value that is computed.
    results: [FormulaId; 3],
    condition: FormulaId,
}

fn integer(formulas: &mut Formulas, unknowns: &[FormulaId], depth: u8, rng: &mut Rng) -> FormulaId {
    use BinaryOp::*;
    if depth == 0 || rng.u8(..5) == 0 {
        return match rng.u8(..4) {
            0 => formulas.constant(rng.i128(-4..8)),
            _ => unknowns[usize::from(rng.u8(..3))],
        };
    }
    let [a, b] = [(); 2].map(|()| integer(formulas, unknowns, depth - 1, rng));
    match rng.u8(..14) {
        0 => formulas.wrap(Scalar::Int { bits: rng.u8(2..5), signed: rng.bool() }, a),
        1 => {
            let test = formulas.within(unknowns[0], Interval::at_least(rng.i128(-2..3)));
            formulas.choice(test, a, b)
        }
        // The right operands are such that there is always a result.
        choice @ (2 | 3) => {
            let one = formulas.constant(1);
            let odd = formulas.binary(Or, b, one);
            formulas.binary([Divide, Remainder][usize::from(choice - 2)], a, odd)
        }
        choice @ (4 | 5) => {
            let amount = formulas.wrap(Scalar::unsigned(2), b);
            formulas.binary([ShiftLeft, ShiftRight][usize::from(choice - 4)], a, amount)
        }
        choice => {
            let ops = [Add, Add, Subtract, Subtract, Multiply, And, Or, Xor];
            formulas.binary(ops[usize::from(choice - 6)], a, b)
        }
    }
}

impl Problem {
    fn new(seed: u64) -> Self {
        let (mut formulas, rng) = (Formulas::default(), &mut Rng::with_seed(seed));
        let unknowns = [(); 3].map(|()| {
            let low = rng.i128(-6..2);
            formulas.unknown(Interval::new(low, low + rng.i128(1..8)))
        });
        let [a, b, c] = [(); 3].map(|()| {
            let (value, low) = (integer(&mut formulas, &unknowns, 2, rng), rng.i128(-6..4));
            formulas.within(value, Interval::new(low, low + rng.i128(0..10)))
        });
        let either = formulas.any(vec![a, b]);
        let third = if rng.bool() { formulas.negation(c) } else { c };
        let condition = formulas.all(vec![either, third]);
        let results = [unknowns[0], unknowns[1], integer(&mut formulas, &unknowns, 2, rng)];
        Self { formulas, unknowns, results, condition }
    }

    fn models(&self) -> BTreeSet<[i128; 3]> {
        let mut models = BTreeSet::new();
        for digits in 0..512 {
            let values = self.formulas.evaluate(&mut |id, range| {
                let place = self.unknowns.iter().position(|&it| it == id).unwrap();
                range.high().min(range.low() + (digits >> (3 * place) & 7))
            });
            if values[self.condition] == Some(1) {
                models.insert(self.results.map(|result| values[result].unwrap()));
            }
        }
        models
    }

    fn abstraction(&self, top: &Product, fuel: u64) -> Option<Product> {
        let dimensions = (0..).map(Dimension).zip(self.results).collect();
        let formulas = self.formulas.clone();
        abstraction(formulas, self.condition, dimensions, top.clone(), new_oracle, fuel)
    }
}

fn point(top: &Product, model: &[i128; 3]) -> Product {
    top.of_model(&(0..).map(Dimension).zip(*model).collect::<Vec<_>>())
}

fn top(domain: Domain) -> Product {
    Product::new(&Selection { domains: vec![domain], ..Selection::default() })
}

fn admits(value: &Product, model: &[i128; 3]) -> bool {
    let mut value = value.clone();
    (0..).map(Dimension).zip(model).all(|(dimension, &number)| {
        let term = Term::dimension(dimension, value.range(dimension));
        value.restrict(&term, Interval::point(number)).is_ok()
    })
}

#[test]
fn the_oracle_finds_a_model_just_if_there_is_one() {
    let mut answers = [0; 2];
    for seed in 0..600 {
        let (problem, mut reply) = (Problem::new(seed), Reply::Unfinished);
        let (mut oracle, models) = (new_oracle(problem.condition), problem.models());
        while reply == Reply::Unfinished {
            reply = oracle.ask(&problem.formulas, None, &problem.results, 10_000).0;
        }
        answers[usize::from(models.is_empty())] += 1;
        match reply {
            Reply::Model(model) => assert!(models.contains(&model[..]), "seed {seed}: {model:?}"),
            reply => assert!(reply == Reply::Impossible && models.is_empty(), "seed {seed}"),
        }
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}

/// In these the join is the least upper bound, so the best value is the join of all models.
#[test]
fn the_best_value_is_the_join_of_all_models() {
    use Domain::*;
    for domain in [Signs, Constants, Intervals, Congruences, Equalities, Octagons, Polyhedra] {
        let top = top(domain);
        for seed in 0..40 {
            let problem = Problem::new(seed);
            let points = problem.models().into_iter().map(|model| point(&top, &model));
            let expected = points.reduce(|all, point| all.join(&point));
            let found = problem.abstraction(&top, u64::MAX);
            assert_eq!(found.is_some(), expected.is_some(), "{domain}, seed {seed}");
            let Some((found, expected)) = found.zip(expected) else { continue };
            // Beside octagons a product keeps some other forms, for the sizes of blocks.
            let is_own = |constraint: &Constraint| match constraint {
                Constraint::Linear(form, _) if domain == Octagons => {
                    form.size() <= 2 && form.summands().iter().all(|it| it.1.abs() == 1)
                }
                _ => true,
            };
            let missed =
                expected.formula().into_iter().filter(is_own).find(|it| !found.entails(it));
            assert_eq!(missed, None, "{domain}, seed {seed}: {:?}", found.formula());
        }
    }
}

#[test]
fn every_domain_covers_all_models_whenever_it_is_cut_short() {
    for (&domain, seeds) in Domain::VARIANTS.iter().zip((100..).step_by(12)) {
        for problem in (seeds..seeds + 12).map(Problem::new) {
            for fuel in [0, 8000, 30_000, 100_000, u64::MAX] {
                let found = problem.abstraction(&top(domain), fuel);
                let is_lost = |model: &_| found.as_ref().is_none_or(|found| !admits(found, model));
                assert_eq!(problem.models().into_iter().find(is_lost), None, "{domain}, {fuel}");
            }
        }
    }
}
