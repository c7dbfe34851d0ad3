//! What is known of symbols, and how it reaches a solver.
//!
//! A symbol's law is true on every path, so it is kept out of path conditions. It is instantiated
//! at just the applications, and the elements of arrays, that a formula mentions. That also gives
//! exact meaning to fills and copies of any length, with no quantifier.

use std::rc::Rc;

use invar_base::{HashMap, HashSet};
use invar_ir::{Scalar, Stream};
use invar_smt::terms::{Op, Sort, Symbol, TermId, Terms};

use crate::memory::Splice;
use crate::numbers::Number;
use crate::numbers::monotone::Monotone;
use crate::pointers::Bases;
use crate::{Encoder, Precision};

/// What holds of a symbol's value, of each of its results, or of each of its elements.
#[derive(Clone)]
pub(crate) enum Law {
    None,
    Range(Scalar),
    AtLeast(TermId),
    Base(Bases),
    /// Of a variable: this formula.
    Formula(TermId),
    Splice(Rc<Splice>),
    Conjunction,
    Address,
    Slot,
    PointerAt,
}

#[derive(Clone)]
pub(crate) struct Meaning {
    pub law: Law,
    pub precision: Precision,
    /// Where a run draws the value from, when it first reads it.
    pub stream: Option<Stream>,
}

/// An array symbol, and for an array of arrays the row that is taken from it.
type Root = (TermId, Option<TermId>);

#[derive(Default)]
pub(crate) struct Symbols {
    pub meanings: HashMap<Symbol, Meaning>,
    pub functions: HashMap<String, Symbol>,
    pub monotone: HashMap<Symbol, Monotone>,
    roots: HashMap<TermId, Rc<[Root]>>,
}

impl Encoder<'_> {
    pub(crate) fn variable(&mut self, name: &str, sort: Sort, meaning: Meaning) -> TermId {
        self.work += 20;
        let symbol = self.terms.declare(name, &[], sort);
        self.symbols.meanings.insert(symbol, meaning);
        self.terms.apply(symbol, &[])
    }

    /// A value that the encoding does not follow.
    pub(crate) fn unknown(&mut self, sort: Sort, law: Law) -> TermId {
        self.variable(
            "unknown",
            sort,
            Meaning { law, precision: Precision::Approximate, stream: None },
        )
    }

    pub(crate) fn unknown_number(&mut self, ty: Scalar) -> Number {
        let term = self.unknown(self.sort_of(ty), Law::Range(ty));
        self.of_type(ty, term)
    }

    /// False unless `condition` holds, and then either.
    pub(crate) fn perhaps(&mut self, condition: TermId) -> TermId {
        if condition == Terms::FALSE {
            return condition;
        }
        let unknown = self.unknown(Sort::Bool, Law::None);
        self.terms.and(condition, unknown)
    }

    /// Applies the function of this name, which must tell its signature.
    pub(crate) fn uninterpreted(
        &mut self,
        name: &str,
        arguments: &[TermId],
        result: Sort,
        law: Law,
        precision: Precision,
    ) -> TermId {
        let symbol = self.function_named(name, arguments, result);
        self.symbols.meanings.entry(symbol).or_insert(Meaning { law, precision, stream: None });
        self.terms.apply(symbol, arguments)
    }

    pub(crate) fn function_named(
        &mut self,
        name: &str,
        arguments: &[TermId],
        result: Sort,
    ) -> Symbol {
        self.work += 8;
        self.symbols.functions.get(name).copied().unwrap_or_else(|| {
            let parameters: Vec<Sort> = arguments.iter().map(|&it| self.terms.sort(it)).collect();
            let symbol = self.terms.declare(name, &parameters, result);
            self.symbols.functions.insert(name.into(), symbol);
            symbol
        })
    }

    /// What is known of the symbol that a term applies.
    pub(crate) fn meaning(&self, term: TermId) -> Option<&Meaning> {
        let Op::Apply(symbol) = self.terms.op(term) else { return None };
        self.symbols.meanings.get(&symbol)
    }

    /// A formula with the ranges, the well-formedness and the laws of the symbols that it has.
    /// Those are always true, so every formula for a solver should have them. Without them it only
    /// has more models.
    pub fn with_axioms(&mut self, formula: TermId) -> TermId {
        let mut all = self.new_axioms(formula, &mut HashSet::default());
        all.push(formula);
        self.terms.all(&all)
    }

    /// The axioms of the subterms that are not in `seen`, to which it adds them.
    pub fn new_axioms(&mut self, formula: TermId, seen: &mut HashSet<TermId>) -> Vec<TermId> {
        let (mut axioms, mut pending) = (Vec::new(), vec![formula]);
        while let Some(term) = pending.pop() {
            if self.terms.is_constant(term) || !seen.insert(term) {
                continue;
            }
            self.work += 4;
            pending.extend(self.terms.operands(term));
            match (self.terms.op(term), self.terms.sort(term)) {
                (_, Sort::Array(_)) => {}
                (Op::Apply(_), _) => {
                    let axiom = self.instance(term, term);
                    axioms.push(axiom);
                    pending.push(axiom);
                }
                (Op::Select, _) => {
                    let [array, index] = [0, 1].map(|at| self.terms.operands(term)[at]);
                    for &(root, row) in &*self.roots(array) {
                        let row = row.map_or(root, |row| self.terms.select(root, row));
                        let element = self.terms.select(row, index);
                        if element == term {
                            let axiom = self.instance(root, term);
                            axioms.push(axiom);
                            pending.push(axiom);
                        }
                        pending.push(element);
                    }
                }
                _ => {}
            }
        }
        axioms.retain(|&axiom| axiom != Terms::TRUE);
        axioms
    }

    /// The law of the symbol in `application`, said of `term`.
    fn instance(&mut self, application: TermId, term: TermId) -> TermId {
        let Some(law) = self.meaning(application).map(|meaning| meaning.law.clone()) else {
            return Terms::TRUE;
        };
        let operand = |this: &Self, at: usize| this.terms.operands(term)[at];
        match law {
            Law::None => Terms::TRUE,
            Law::Range(ty) => match (ty.range(), self.terms.sort(term)) {
                (Some((least, greatest)), Sort::Int) => {
                    let (least, greatest) = (self.terms.int(least), self.terms.int(greatest));
                    let bounds =
                        [self.terms.at_most(least, term), self.terms.at_most(term, greatest)];
                    self.terms.all(&bounds)
                }
                _ => Terms::TRUE,
            },
            Law::AtLeast(least) => self.terms.at_most(least, term),
            Law::Base(bases) => self.base_law(bases, term),
            Law::Formula(formula) => formula,
            Law::Splice(splice) => self.splice_law(&splice, term, operand(self, 1)),
            Law::Conjunction => self.conjunction_laws(term, operand(self, 0), operand(self, 1)),
            Law::Address => self.address_law(term, operand(self, 0)),
            Law::Slot => self.slot_law(term, operand(self, 0)),
            Law::PointerAt => self.pointer_at_law(term, operand(self, 0)),
        }
    }

    /// The symbols that an array's elements may come from.
    fn roots(&mut self, array: TermId) -> Rc<[Root]> {
        let (terms, roots) = (&self.terms, &mut self.symbols.roots);
        let is_array = |term| matches!(terms.sort(term), Sort::Array(_));
        for term in terms.post_order(&[array], &|term| !is_array(term) || roots.contains_key(&term))
        {
            let mut found = Vec::from_iter(terms.as_variable(term).map(|_| (term, None)));
            for &operand in terms.operands(term).iter().filter(|&&operand| is_array(operand)) {
                for &(root, row) in &*roots[&operand] {
                    let is_taken =
                        terms.op(term) == Op::Select && terms.sort(root) == terms.sort(operand);
                    let root = (root, row.or(is_taken.then(|| terms.operands(term)[1])));
                    self.work += 1 + found.len() as u64 / 4;
                    if !found.contains(&root) {
                        found.push(root);
                    }
                }
            }
            roots.insert(term, found.into());
        }
        Rc::clone(&roots[&array])
    }

    fn precisions(&mut self, formula: TermId) -> Vec<Precision> {
        let formula = self.with_axioms(formula);
        let subterms = self.terms.subterms(&[formula]);
        self.work += 4 * subterms.len() as u64;
        subterms.into_iter().filter_map(|term| Some(self.meaning(term)?.precision)).collect()
    }

    /// How far a model of a formula can be trusted to be an execution.
    pub fn precision(&mut self, formula: TermId) -> Precision {
        self.precisions(formula).into_iter().max().unwrap_or(Precision::Exact)
    }

    /// Whether bit-vectors would follow a formula more closely, whatever else it approximates.
    pub fn needs_bits(&mut self, formula: TermId) -> bool {
        self.precisions(formula).contains(&Precision::NeedsBits)
    }
}
