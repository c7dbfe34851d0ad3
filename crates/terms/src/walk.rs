//! Visiting and rebuilding terms, with explicit stacks.

use invar_base::{HashMap, HashSet};

use crate::{NamedSort, Op, Sort, Symbol, TermId, Terms};

impl Terms {
    /// Each subterm of the roots once, operands before their users. It neither lists nor enters a
    /// term of which `skip` holds.
    pub fn post_order(&self, roots: &[TermId], skip: &dyn Fn(TermId) -> bool) -> Vec<TermId> {
        let (mut order, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<(TermId, bool)> =
            roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, is_expanded)) = pending.pop() {
            if is_expanded {
                order.push(term);
            } else if !skip(term) && seen.insert(term) {
                pending.push((term, true));
                pending.extend(self.operands(term).iter().rev().map(|&operand| (operand, false)));
            }
        }
        order
    }

    /// Each subterm of the roots once, operands before their users.
    pub fn subterms(&self, roots: &[TermId]) -> Vec<TermId> {
        self.post_order(roots, &|_| false)
    }

    /// The variables in the roots, in the order in which they are met.
    pub fn variables(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut variables = self.subterms(roots);
        variables.retain(|&term| self.as_variable(term).is_some());
        variables
    }

    /// The formulas of which this is the conjunction, through nested `And`s. None for true.
    pub fn conjuncts(&self, formula: TermId) -> Vec<TermId> {
        let (mut conjuncts, mut seen, mut pending) =
            (Vec::new(), HashSet::default(), vec![formula]);
        while let Some(term) = pending.pop() {
            match self.op(term) {
                _ if term == Self::TRUE || !seen.insert(term) => {}
                Op::And => pending.extend(self.operands(term).iter().rev()),
                _ => conjuncts.push(term),
            }
        }
        conjuncts
    }

    /// Whether a formula is made of other formulas by a Boolean operator.
    pub fn is_connective(&self, formula: TermId) -> bool {
        match self.op(formula) {
            Op::Not | Op::And => true,
            Op::Ite | Op::Equal => self.sort(self.operands(formula)[1]) == Sort::Bool,
            _ => false,
        }
    }

    /// A formula without its `Not`, and whether it had none.
    #[inline]
    pub fn polarity(&self, formula: TermId) -> (TermId, bool) {
        self.matches(formula, Op::Not).map_or((formula, true), |[atom]| (atom, false))
    }
}

/// Replaces terms by others, all at once, and rewrites what contains them. It remembers its
/// results, so all replacements that matter to a term must be inserted before it is applied to it.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    images: HashMap<TermId, TermId>,
}

impl Substitution {
    pub fn insert(&mut self, from: TermId, to: TermId) {
        self.images.insert(from, to);
    }

    /// What a term was replaced by or has been rewritten to.
    pub fn get(&self, term: TermId) -> Option<TermId> {
        self.images.get(&term).copied()
    }

    pub fn clear(&mut self) {
        self.images.clear();
    }

    pub fn apply(&mut self, terms: &mut Terms, root: TermId) -> TermId {
        self.apply_with(terms, root, &mut |_, term| term)
    }

    /// Also passes each subterm that has no replacement, once rebuilt, through `finish`.
    pub fn apply_with(
        &mut self,
        terms: &mut Terms,
        root: TermId,
        finish: &mut dyn FnMut(&mut Terms, TermId) -> TermId,
    ) -> TermId {
        if let Some(image) = self.get(root) {
            return image;
        }
        let (mut pending, mut operands) = (vec![root], Vec::new());
        while let Some(&term) = pending.last() {
            let depth = pending.len();
            if self.get(term).is_none() {
                operands.clear();
                for &operand in terms.operands(term) {
                    match self.get(operand) {
                        Some(image) => operands.push(image),
                        None if terms.is_constant(operand) => operands.push(operand),
                        None => pending.push(operand),
                    }
                }
                terms.charge(3 + operands.len());
                if pending.len() > depth {
                    continue;
                }
                let rebuilt = terms.rebuild(term, &operands);
                self.insert(term, finish(terms, rebuilt));
            }
            pending.pop();
        }
        self.images[&root]
    }
}

impl FromIterator<(TermId, TermId)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (TermId, TermId)>>(pairs: I) -> Self {
        Self { images: pairs.into_iter().collect() }
    }
}

/// Copies terms from one arena into another. A symbol that has not been given an image is declared
/// anew.
#[derive(Clone, Debug, Default)]
pub struct Import {
    images: HashMap<TermId, TermId>,
    symbols: HashMap<Symbol, Symbol>,
    sorts: Vec<(NamedSort, Sort)>,
}

impl Import {
    /// `from` is in the source, and `to` in the target.
    pub fn insert(&mut self, from: TermId, to: TermId) {
        self.images.insert(from, to);
    }

    pub fn term(&mut self, source: &Terms, target: &mut Terms, root: TermId) -> TermId {
        for term in source.post_order(&[root], &|term| self.images.contains_key(&term)) {
            let sort = self.sort(source, target, source.sort(term));
            let operands: Vec<TermId> =
                source.operands(term).iter().map(|operand| self.images[operand]).collect();
            let image = match (source.op(term), source.as_number(term)) {
                (_, Some(number)) => target.number(sort, number.clone()),
                (Op::Apply(symbol), _) => {
                    let parameters: Vec<Sort> =
                        operands.iter().map(|&each| target.sort(each)).collect();
                    let name = &source.declaration(symbol).name;
                    let image = *self
                        .symbols
                        .entry(symbol)
                        .or_insert_with(|| target.declare(name, &parameters, sort));
                    target.apply(image, &operands)
                }
                (op, _) => target.build(op, sort, &operands),
            };
            self.images.insert(term, image);
        }
        self.images[&root]
    }

    pub fn sort(&mut self, source: &Terms, target: &mut Terms, sort: Sort) -> Sort {
        match sort {
            Sort::Bool | Sort::Int | Sort::Bits(_) => sort,
            Sort::Array(_) => {
                let (index, element) = source.array_parts(sort);
                let (index, element) =
                    (self.sort(source, target, index), self.sort(source, target, element));
                target.array_sort(index, element)
            }
            Sort::Named(named) => {
                if let Some(&(_, image)) = self.sorts.iter().find(|(known, _)| *known == named) {
                    return image;
                }
                let image = target.declare_sort(source.sort_name(named));
                self.sorts.push((named, image));
                image
            }
        }
    }
}
