//! Instances of the axioms of functions and arrays that fit into one part.
//!
//! A lemma speaks of one path through the parts, and memory that passes `n` branches has `2^n` paths.
//! So when a core reads an array at some index, the read is carried through every assignment to an
//! array in whose part that index is in scope. The search can then learn about one cell at a time,
//! as if it were a variable. Nothing depends on this for completeness: what mixes parts stays a lemma.

use invar_base::{HashMap, HashSet};
use invar_terms::{Op, Sort, Symbol, TermId, Terms};

use super::clauses::Clauses;
use super::projection::{base_of, is_same_function};

/// How many applications of one core are looked at. Each may cost a pass over all stores.
const MOST_APPLICATIONS: usize = 24;

/// The first and the last part in which something is in scope.
type Scope = (u32, u32);

pub(super) struct Instances {
    scopes: HashMap<Symbol, Scope>,
    /// Reads that have been carried, as arrays and indices.
    carried: HashSet<(TermId, TermId)>,
    made: HashSet<TermId>,
    axioms: Vec<(TermId, u32)>,
}

impl Instances {
    /// `formulas` are in the order of their parts.
    pub fn new(terms: &Terms, formulas: &[(TermId, u32)]) -> Self {
        let mut scopes = HashMap::default();
        for same_part in formulas.chunk_by(|a, b| a.1 == b.1) {
            let roots: Vec<TermId> = same_part.iter().map(|&(formula, _)| formula).collect();
            for symbol in symbols(terms, &roots) {
                let part = same_part[0].1;
                scopes.entry(symbol).or_insert((part, part)).1 = part;
            }
        }
        Self { scopes, carried: HashSet::default(), made: HashSet::default(), axioms: Vec::new() }
    }

    /// New valid formulas that help to refute `core`, each with a part for it.
    pub fn explain(
        &mut self,
        terms: &mut Terms,
        clauses: &Clauses,
        core: &[TermId],
    ) -> Vec<(TermId, u32)> {
        let mut applications = terms.subterms(core);
        applications.retain(|&term| {
            matches!(terms.op(term), Op::Apply(_) | Op::Select) && !terms.operands(term).is_empty()
        });
        applications.truncate(MOST_APPLICATIONS);
        let mut equations: HashMap<TermId, Vec<(TermId, u32)>> = HashMap::default();
        for node in &clauses.nodes {
            if let Some(sides) = terms.matches::<2>(node.formula, Op::Equal)
                && matches!(terms.sort(sides[0]), Sort::Array(_))
                && sides.iter().any(|&side| terms.as_variable(side).is_some())
            {
                for side in sides {
                    let base = base_of(terms, side, &mut Vec::new());
                    equations.entry(base).or_default().push((node.formula, node.part));
                }
            }
        }
        for &application in &applications {
            if let Some([array, index]) = terms.matches(application, Op::Select) {
                let value = read(terms, array, index);
                let expansion = terms.equal(application, value);
                self.offer(terms, expansion, None);
                self.carry(terms, &equations, array, index);
            }
        }

        for (place, &a) in applications.iter().enumerate() {
            for &b in &applications[..place] {
                if is_same_function(terms, a, b) {
                    let axiom = congruence(terms, a, b);
                    self.offer(terms, axiom, None);
                }
            }
        }
        std::mem::take(&mut self.axioms)
    }

    /// Reads at `index` both sides of the equations that lead from `array`.
    fn carry(
        &mut self,
        terms: &mut Terms,
        equations: &HashMap<TermId, Vec<(TermId, u32)>>,
        array: TermId,
        index: TermId,
    ) {
        let Some((first, last)) = self.scope(terms, index) else { return };
        let mut pending = vec![array];
        while let Some(array) = pending.pop() {
            let base = base_of(terms, array, &mut Vec::new());
            if !self.carried.insert((base, index)) {
                continue;
            }
            for &(equation, part) in equations.get(&base).into_iter().flatten() {
                if let Some([a, b]) = terms.matches(equation, Op::Equal)
                    && (first..=last).contains(&part)
                {
                    pending.extend([a, b]);
                    let (a, b) = (read(terms, a, index), read(terms, b, index));
                    let same = terms.equal(a, b);
                    let axiom = terms.implies(equation, same);
                    self.offer(terms, axiom, Some(part));
                }
            }
        }
    }

    /// Keeps an axiom if it is new and has a part: the one given, or the last that can hold it.
    fn offer(&mut self, terms: &Terms, axiom: TermId, part: Option<u32>) {
        if axiom != Terms::TRUE
            && self.made.insert(axiom)
            && let Some(part) = part.or_else(|| Some(self.scope(terms, axiom)?.1))
            && part != u32::MAX
        {
            self.axioms.push((axiom, part));
        }
    }

    fn scope(&self, terms: &Terms, term: TermId) -> Option<Scope> {
        let (mut first, mut last) = (0, u32::MAX);
        for symbol in symbols(terms, &[term]) {
            let scope = self.scopes.get(&symbol)?;
            (first, last) = (first.max(scope.0), last.min(scope.1));
        }
        (first <= last).then_some((first, last))
    }
}

/// The symbols in the roots. One may repeat.
pub(super) fn symbols(terms: &Terms, roots: &[TermId]) -> Vec<Symbol> {
    let symbol = |term| if let Op::Apply(symbol) = terms.op(term) { Some(symbol) } else { None };
    terms.subterms(roots).into_iter().filter_map(symbol).collect()
}

/// An element of an array, as a choice between what was stored and what was there.
fn read(terms: &mut Terms, array: TermId, index: TermId) -> TermId {
    let mut stores = Vec::new();
    let base = base_of(terms, array, &mut stores);
    let mut value = terms.select(base, index);
    for &(written, element) in stores.iter().rev() {
        let is_hit = terms.equal(written, index);
        value = terms.ite(is_hit, element, value);
    }
    value
}

fn congruence(terms: &mut Terms, a: TermId, b: TermId) -> TermId {
    let mut cases = vec![terms.equal(a, b)];
    for place in 0..terms.operands(a).len() {
        cases.push(terms.not_equal(terms.operands(a)[place], terms.operands(b)[place]));
    }
    terms.any(&cases)
}
