//! The predicates that one point tracks.
//!
//! Each conjunct of an interpolant is tracked whole, by Cartesian abstraction, which is enough to
//! rule its path out. The atoms of a disjunctive one are also tracked by Boolean abstraction, which
//! finds the other combinations of them without a refinement for each, while they are few.

use invar_base::{IndexMap, IndexSet};
use invar_smt::terms::{Op, Sort, TermId, Terms};

/// How many atoms a point's states are told apart by.
const MOST_SPLITS: usize = 10;

#[derive(Default)]
pub struct Precision {
    /// A vertex has those of these formulas that hold in all its states.
    pub cartesian: IndexSet<TermId>,
    /// A vertex has each of these atoms or its negation.
    pub boolean: IndexSet<TermId>,
    /// Boolean abstraction has made too many vertices here.
    pub is_crowded: bool,
    /// A counterexample has got here by an exit that cannot be taken.
    pub is_doubted: bool,
    /// Grows whenever a vertex might come out finer than before.
    pub revision: u32,
    /// How many refinements have added to it.
    pub refinements: u32,
    /// The comparisons in interpolants, by the terms that they compare.
    pub families: IndexMap<Vec<TermId>, Family>,
}

/// Comparisons of the same terms, which differ in their constants and coefficients.
#[derive(Default)]
pub struct Family {
    pub atoms: IndexSet<TermId>,
    /// How many refinements have added to it, and the last that did.
    pub refinements: u32,
    last: u32,
}

impl Precision {
    pub fn track(&mut self, formula: TermId) {
        self.revision += u32::from(formula > Terms::TRUE && self.cartesian.insert(formula));
    }

    pub fn doubt(&mut self) {
        self.revision += u32::from(!std::mem::replace(&mut self.is_doubted, true));
    }

    /// Tracks whether an atom holds or fails.
    pub fn watch(&mut self, terms: &mut Terms, atom: TermId) {
        self.track(atom);
        self.track(terms.not(atom));
    }

    /// Also tells states apart by it, if there is room.
    pub fn split(&mut self, terms: &mut Terms, atom: TermId) {
        self.watch(terms, atom);
        self.revision += u32::from(
            !self.is_crowded && self.boolean.len() < MOST_SPLITS && self.boolean.insert(atom),
        );
    }

    /// `refinement` counts the refinements, from 1.
    pub fn learn(&mut self, terms: &mut Terms, interpolant: TermId, refinement: u32) {
        for conjunct in terms.conjuncts(interpolant) {
            self.track(conjunct);
            let atoms = atoms(terms, &[conjunct]);
            for &atom in &atoms {
                if atoms.len() > 1 {
                    self.split(terms, atom);
                }
                self.note(terms, atom, refinement);
            }
        }
    }

    pub fn note(&mut self, terms: &mut Terms, atom: TermId, refinement: u32) {
        let Some((form, _)) = comparison(terms, atom) else { return };
        let leaves = terms.linear(form).monomials.iter().map(|(leaf, _)| *leaf).collect();
        let family = self.families.entry(leaves).or_default();
        if family.atoms.insert(atom)
            && std::mem::replace(&mut family.last, refinement) != refinement
        {
            family.refinements += 1;
        }
    }

    /// Stops tracking the formulas that have one of these atoms.
    pub fn forget(&mut self, terms: &Terms, unwanted: &IndexSet<TermId>) {
        self.cartesian.retain(|&formula| {
            !atoms(terms, &[formula]).iter().any(|atom| unwanted.contains(atom))
        });
        self.boolean.retain(|atom| !unwanted.contains(atom));
    }
}

/// The atoms of formulas, those in the conditions of their terms included.
pub fn atoms(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    let mut atoms = terms.subterms(formulas);
    atoms.retain(|&term| {
        terms.sort(term) == Sort::Bool && !terms.is_connective(term) && !terms.is_constant(term)
    });
    atoms
}

/// The linear form that an atom compares, and the constant that it compares it with.
pub fn comparison(terms: &mut Terms, atom: TermId) -> Option<(TermId, TermId)> {
    let [a, b] = terms.matches(atom, Op::AtMost).or_else(|| terms.matches(atom, Op::Equal))?;
    let sort @ (Sort::Int | Sort::Bits(_)) = terms.sort(a) else { return None };
    Some(if terms.is_constant(b) {
        (a, b)
    } else {
        (terms.subtract(a, b), terms.number(sort, 0.into()))
    })
}
