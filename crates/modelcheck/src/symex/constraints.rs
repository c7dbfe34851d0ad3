//! The conditions of single paths, kept so that few questions about them need a solver.
//!
//! As in KLEE (Cadar, Dunbar and Engler, 2008): each path has a model, and a new condition that it
//! satisfies costs nothing. Otherwise the solver sees only the conditions that share symbols with
//! the new one, and its answers are remembered.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, IndexSet};
use invar_encode::Encoder;
use invar_lattices::Map;
use invar_smt::terms::{Evaluator, Model, Op, Symbol, TermId, Terms, Value};
use invar_smt::{Answer, Solver};

/// How many conditions the remembered queries may have in all.
const MOST_REMEMBERED: usize = 2_000_000;

/// The fuel for one query.
pub(super) fn budget(fuel: &Fuel) -> u64 {
    3_000_000 + fuel.spent() / 4
}

/// A path's conditions, with a model of them.
#[derive(Clone, Default)]
pub(super) struct Constraints {
    /// Each key is a symbol and a condition that mentions it.
    mentions: Map<()>,
    /// By symbol. One that is absent has its sort's default.
    values: Map<Value>,
}

fn key(symbol: Symbol, literal: TermId) -> u64 {
    u64::from(symbol.raw()) << 32 | u64::from(literal.raw())
}

impl Constraints {
    fn mentioning(&self, symbol: Symbol) -> impl Iterator<Item = TermId> {
        let first = key(symbol, Terms::FALSE);
        self.mentions
            .range(first..=first | u64::from(u32::MAX))
            .map(|(key, _)| TermId::from_raw(key as u32))
    }
}

struct Literal {
    /// With its axioms.
    closed: TermId,
    symbols: Vec<Symbol>,
    /// It applies a function, of which a path keeps no model.
    has_function: bool,
}

type Values = Rc<[(Symbol, Value)]>;

#[derive(Default)]
pub(super) struct Oracle {
    pub solver: Solver,
    literals: HashMap<TermId, Rc<Literal>>,
    answers: HashMap<Vec<TermId>, Option<Values>>,
    remembered: usize,
}

/// Whether one bound on a linear form makes another needless.
fn implies(terms: &Terms, a: TermId, b: TermId) -> bool {
    let bound = |literal| {
        let (atom, is_upper) = terms.polarity(literal);
        terms
            .matches(atom, Op::AtMost)
            .map(|[form, bound]| (form, is_upper, terms.as_number(bound)))
    };
    bound(a).zip(bound(b)).is_some_and(|(a, b)| (a.0, a.1) == (b.0, b.1) && (a.2 <= b.2) == a.1)
}

impl Oracle {
    fn literal(&mut self, encoder: &mut Encoder, term: TermId, fuel: &Fuel) -> Rc<Literal> {
        let literal = self.literals.entry(term).or_insert_with(|| {
            let (closed, mut symbols, mut has_function) =
                (encoder.with_axioms(term), IndexSet::default(), false);
            for part in encoder.terms.subterms(&[closed]) {
                fuel.charge(4);
                if let Op::Apply(symbol) = encoder.terms.op(part) {
                    symbols.insert(symbol);
                    has_function |= encoder.terms.as_variable(part).is_none();
                }
            }
            Rc::new(Literal { closed, symbols: symbols.into_iter().collect(), has_function })
        });
        Rc::clone(literal)
    }

    /// Adds conditions, and says whether they can all hold. After `Unknown` the model may be wrong.
    pub async fn add(
        &mut self,
        encoder: &mut Encoder<'_>,
        constraints: &mut Constraints,
        literals: &[TermId],
        fuel: &Fuel,
    ) -> Answer {
        let (mut unmet, mut evaluator) = (IndexSet::default(), Evaluator::default());
        for &term in literals {
            let (literal, mut model) = (self.literal(encoder, term, fuel), Model::default());
            if term == Terms::FALSE {
                return Answer::Unsat;
            }
            for &symbol in &literal.symbols {
                fuel.charge(20);
                constraints
                    .values
                    .get(symbol.raw().into())
                    .into_iter()
                    .for_each(|it| model.set_variable(symbol, it.clone()));
                let weaker =
                    |&other: &TermId| other != term && implies(&encoder.terms, term, other);
                let needless: Vec<TermId> =
                    constraints.mentioning(symbol).take(8).filter(weaker).collect();
                needless
                    .into_iter()
                    .for_each(|other| constraints.mentions.remove(key(symbol, other)));
                constraints.mentions.insert(key(symbol, term), ());
            }
            if literal.has_function || !evaluator.holds(&encoder.terms, &model, literal.closed) {
                unmet.insert(term);
            }
        }
        fuel.charge(evaluator.take_work());
        if unmet.is_empty() {
            Answer::Sat
        } else {
            self.solve(encoder, constraints, unmet, fuel).await
        }
    }

    /// Finds new values for the symbols that some conditions are connected with.
    async fn solve(
        &mut self,
        encoder: &mut Encoder<'_>,
        constraints: &mut Constraints,
        mut related: IndexSet<TermId>,
        fuel: &Fuel,
    ) -> Answer {
        let (mut symbols, mut next) = (IndexSet::default(), 0);
        while let Some(&term) = related.get_index(next) {
            next += 1;
            for &symbol in &self.literal(encoder, term, fuel).symbols {
                fuel.charge(10);
                if symbols.insert(symbol) {
                    related.extend(constraints.mentioning(symbol));
                }
            }
        }
        let mut query: Vec<TermId> = related.into_iter().collect();
        query.sort_unstable();
        let values = match self.answers.get(&query) {
            Some(values) => values.clone(),
            None => {
                let closed: Vec<TermId> =
                    query.iter().map(|term| self.literals[term].closed).collect();
                let values = match self
                    .solver
                    .check(&mut encoder.terms, &closed, budget(fuel), fuel)
                    .await
                {
                    Answer::Sat => {
                        let value =
                            |symbol| Some((symbol, self.solver.model().variable(symbol)?.clone()));
                        Some(symbols.iter().copied().filter_map(value).collect())
                    }
                    Answer::Unsat => None,
                    unknown => return unknown,
                };
                self.remembered += query.len() + 8 * symbols.len();
                if self.remembered > MOST_REMEMBERED {
                    (self.answers, self.remembered) = Default::default();
                }
                self.answers.entry(query).or_insert(values).clone()
            }
        };
        let Some(values) = values else { return Answer::Unsat };
        symbols.iter().for_each(|symbol| constraints.values.remove(symbol.raw().into()));
        values.iter().for_each(|(symbol, value)| {
            constraints.values.insert(symbol.raw().into(), value.clone())
        });
        fuel.charge(30 * symbols.len() as u64);
        Answer::Sat
    }
}
