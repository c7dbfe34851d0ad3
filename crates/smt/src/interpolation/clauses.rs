//! The parts as clauses, by Plaisted and Greenbaum's encoding.
//!
//! Every variable stands for a formula, and every clause is tagged with a part that entails it and
//! in which all its symbols are in scope: they occur in that part, or both before and after it.

use invar_base::{HashMap, HashSet};
use invar_sat::{self as sat, Lit, Tag, Var};
use invar_terms::{Op, TermId, Terms};

use super::bounds::Bounds;
use super::constraint::halves;
use super::purify::Purifier;

pub(super) struct Node {
    pub formula: TermId,
    /// The part in which it was first met.
    pub part: u32,
    /// Whether clauses say what its being false, and true, entails.
    is_defined: [bool; 2],
}

pub(super) struct Clauses {
    pub sat: sat::Solver,
    pub bounds: Bounds,
    /// By variable.
    pub nodes: Vec<Node>,
    variables: HashMap<TermId, Var>,
    undefined: Vec<Lit>,
}

impl Default for Clauses {
    fn default() -> Self {
        Self {
            sat: sat::Solver::with_proof(),
            bounds: Bounds::default(),
            nodes: vec![Node { formula: Terms::TRUE, part: 0, is_defined: [true; 2] }],
            variables: HashMap::default(),
            undefined: Vec::new(),
        }
    }
}

impl Clauses {
    /// Asserts a formula that is not a conjunction. At level 0 only.
    pub fn assert(&mut self, terms: &mut Terms, formula: TermId, part: u32) {
        match terms.polarity(formula) {
            (denied, false) if terms.op(denied) == Op::And => {
                let disjuncts: Vec<_> =
                    terms.operands(denied).iter().map(|&x| (x, false)).collect();
                self.add(terms, None, &disjuncts, part);
            }
            _ => self.add(terms, None, &[(formula, true)], part),
        }
        self.define_all(terms, part);
    }

    /// The literal of a formula, which the search is to decide. At level 0 only.
    pub fn branch(&mut self, terms: &mut Terms, formula: TermId, part: u32) -> Lit {
        self.require(terms, formula, false, part);
        let lit = self.require(terms, formula, true, part);
        self.define_all(terms, part);
        lit
    }

    /// The parts that literals are in, in order, and the formulas of those in each.
    pub fn group(
        &self,
        terms: &mut Terms,
        literals: &[Lit],
        part_of: &dyn Fn(Lit) -> u32,
    ) -> (Vec<u32>, Vec<Vec<TermId>>) {
        let key = |&lit: &Lit| u64::from(part_of(lit)) << 32 | lit.index() as u64;
        let mut keys: Vec<u64> = literals.iter().map(key).collect();
        keys.sort_unstable();
        let (mut parts, mut groups) = (Vec::new(), Vec::new());
        for group in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            parts.push((group[0] >> 32) as u32);
            let literals = group.iter().map(|&key| Lit::from_index(key as u32 as usize));
            groups.push(literals.map(|lit| self.formula(terms, lit)).collect());
        }
        (parts, groups)
    }

    pub fn formula(&self, terms: &mut Terms, lit: Lit) -> TermId {
        terms.literal(self.nodes[lit.var().index()].formula, lit.is_positive())
    }

    /// The literal of a formula that a clause mentions.
    pub fn literal(&self, terms: &Terms, formula: TermId) -> Lit {
        let (atom, holds) = terms.polarity(formula);
        terms.as_bool(atom).map_or_else(|| self.variables[&atom].lit(holds), |is| Lit::FALSE ^ is)
    }

    /// A literal that entails that the formula has this value.
    fn require(&mut self, terms: &Terms, formula: TermId, value: bool, part: u32) -> Lit {
        let (atom, _) = terms.polarity(formula);
        let is_new = !terms.is_constant(atom) && !self.variables.contains_key(&atom);
        if is_new {
            self.variables.insert(atom, self.sat.new_var());
            self.nodes.push(Node { formula: atom, part, is_defined: [false; 2] });
        }
        let lit = self.literal(terms, formula) ^ !value;
        if is_new {
            self.sat.set_phase(!lit);
        }
        let is_defined = &mut self.nodes[lit.var().index()].is_defined;
        if !std::mem::replace(&mut is_defined[usize::from(lit.is_positive())], true) {
            self.undefined.push(lit);
        }
        lit
    }

    /// Adds that `premise` gives one of the formulas its value.
    fn add(&mut self, terms: &Terms, premise: Option<Lit>, cases: &[(TermId, bool)], part: u32) {
        let mut clause: Vec<Lit> = premise.map(|lit| !lit).into_iter().collect();
        clause.extend(cases.iter().map(|&(case, value)| self.require(terms, case, value, part)));
        self.sat.charge(12 * clause.len() as u64);
        self.sat.add_clause(&clause, Tag(part));
    }

    fn define_all(&mut self, terms: &mut Terms, part: u32) {
        while let Some(lit) = self.undefined.pop() {
            let (formula, holds) = (self.nodes[lit.var().index()].formula, lit.is_positive());
            let conjuncts = match halves(terms, formula) {
                Some(halves) => halves.to_vec(),
                None if terms.op(formula) == Op::And => terms.operands(formula).to_vec(),
                None => Vec::new(),
            };
            if terms.op(formula) == Op::AtMost {
                self.sat.charge(40);
                self.bounds.watch(terms, &self.sat, formula, lit);
            } else if let Some((condition, then, otherwise)) = choice(terms, formula) {
                self.add(terms, Some(lit), &[(condition, false), (then, holds)], part);
                self.add(terms, Some(lit), &[(condition, true), (otherwise, holds)], part);
            } else if holds {
                conjuncts
                    .iter()
                    .for_each(|&each| self.add(terms, Some(lit), &[(each, true)], part));
            } else if !conjuncts.is_empty() {
                let cases: Vec<_> = conjuncts.iter().map(|&each| (each, false)).collect();
                self.add(terms, Some(lit), &cases, part);
            }
        }
    }

    /// After `Sat`: true literals of atoms that entail the roots, and the definitions that they need.
    pub fn justify(&self, terms: &mut Terms, purifier: &Purifier, roots: &[TermId]) -> Vec<TermId> {
        let (mut literals, mut seen, mut scanned) =
            (Vec::new(), HashSet::default(), HashSet::default());
        let mut pending: Vec<TermId> = roots.iter().rev().copied().collect();
        while let Some(formula) = pending.pop() {
            let (atom, holds) = terms.polarity(formula);
            if terms.is_constant(atom) || !seen.insert(formula) {
                continue;
            }
            if let Some((condition, then, otherwise)) = choice(terms, atom) {
                let is_taken = self.sat.value(self.literal(terms, condition)) == Some(true);
                pending.push(terms.literal(condition, is_taken));
                pending.push(terms.literal(if is_taken { then } else { otherwise }, holds));
            } else if terms.op(atom) != Op::And {
                literals.push(formula);
                for term in terms.post_order(&[atom], &|term| scanned.contains(&term)) {
                    scanned.insert(term);
                    pending.extend(purifier.definition(term));
                }
            } else if holds {
                pending.extend(terms.operands(atom));
            } else {
                let first_false = terms.operands(atom).iter().copied().min_by_key(|&conjunct| {
                    let lit = self.literal(terms, conjunct);
                    (self.sat.value(lit) != Some(false), self.sat.position_of(lit.var()))
                });
                pending.extend(first_false.map(|conjunct| terms.not(conjunct)));
            }
        }
        literals
    }
}

/// A Boolean `Ite` or an equivalence, as a condition and the formulas that it chooses between.
pub(super) fn choice(terms: &mut Terms, formula: TermId) -> Option<(TermId, TermId, TermId)> {
    match (terms.op(formula), terms.operands(formula)) {
        (Op::Ite, &[condition, then, otherwise]) => Some((condition, then, otherwise)),
        (Op::Equal, &[a, b]) if terms.is_connective(formula) => Some((a, b, terms.not(b))),
        _ => None,
    }
}
