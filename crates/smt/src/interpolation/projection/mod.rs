//! Model-based projection, after Komuravelli, Gurfinkel and Chaki, "SMT-based model checking for
//! recursive programs" (2014), and Bjørner and Janota, "Playing with quantified satisfaction" (2015).
//!
//! The symbols that are not kept are *local*, and so is a term that has one. Rules rewrite a
//! conjunction that the model satisfies until nothing in it is local. Wherever a rule has a choice,
//! it takes the case that holds in the model, and it has finitely many cases, so a formula has
//! finitely many projections. The rules here substitute definitions and resolve Boolean structure;
//! those of [`arrays`], [`applications`] and [`integers`] follow, in that order.

mod applications;
mod arrays;
mod integers;
mod tidy;

use std::mem::take;

pub(super) use applications::is_same_function;
pub(super) use arrays::base_of;
use invar_base::{Fuel, HashMap, HashSet, IndexMap, IndexSet, Int};
use invar_terms::{Evaluator, Model, Op, Sort, Substitution, Symbol, TermId, Terms, Value};
pub(super) use tidy::tidy;

use self::applications::Application;
use super::Meter;
use super::clauses::choice;
use super::constraint::{Constraint, is_unit, multiple};
use crate::Reason;

/// Formulas over the `kept` symbols that hold in `model`, and that together imply that `formula`
/// holds for some meaning of its other symbols. The model must satisfy the formula.
///
/// Over linear arithmetic and arrays, all the models of a formula give finitely many results. The
/// exception is a variable that is not kept but is free to range widely under a kept function or
/// array, in a product, or as a bit-vector: it is fixed at its value.
pub async fn project(
    terms: &mut Terms,
    formula: TermId,
    kept: &HashSet<Symbol>,
    model: &Model,
    fuel: &Fuel,
) -> Vec<TermId> {
    const PATIENCE: u32 = 4;
    let mut projection = Projection::new(terms, &[formula], kept).under(terms, model, PATIENCE);
    projection.may_forget = false;
    projection.finish(terms, &Meter::unlimited(fuel)).await.expect("the meter has no limits")
}

/// What a pass does with each subterm, once its operands have been rewritten.
type Rule<'a> = fn(&mut Projection<'a>, &mut Terms, TermId) -> TermId;

#[derive(Clone)]
pub(super) struct Projection<'a> {
    kept: &'a HashSet<Symbol>,
    /// The given model, and values for the variables that the rules have made.
    model: Model,
    evaluator: Evaluator,
    /// Those variables, and the terms whose values they have.
    made: Vec<(Symbol, TermId)>,
    locality: HashMap<TermId, bool>,
    /// The conjuncts that are local, and any new ones.
    open: Vec<TermId>,
    done: IndexSet<TermId>,
    applications: Vec<Application>,
    /// Equations between arrays, and the indices at which they have been read.
    instances: HashSet<(TermId, TermId)>,
    patience: u32,
    /// Whether what is said of a kept function at an argument with no shared name may be dropped.
    may_forget: bool,
    work: u64,
}

impl<'a> Projection<'a> {
    pub fn new(terms: &mut Terms, formulas: &[TermId], kept: &'a HashSet<Symbol>) -> Self {
        let mut projection = Self {
            kept,
            model: Model::default(),
            evaluator: Evaluator::default(),
            made: Vec::new(),
            locality: HashMap::default(),
            open: formulas.to_vec(),
            done: IndexSet::default(),
            applications: Vec::new(),
            instances: HashSet::default(),
            patience: 0,
            may_forget: true,
            work: 0,
        };
        projection.sort_out(terms);
        projection
    }

    pub fn assume(&mut self, formula: TermId) {
        self.open.push(formula);
    }

    /// Sets the model. An argument of a kept function that has at most `patience` possible values
    /// will be named by a shared term, and any other is taken to be one that nobody else can name.
    pub fn under(mut self, terms: &Terms, model: &Model, patience: u32) -> Self {
        (self.model, self.patience) = (model.clone(), patience);
        self.evaluator.clear();
        for (symbol, term) in take(&mut self.made) {
            let value = self.value(terms, term);
            self.model.set_variable(symbol, value);
        }
        self.open.extend(take(&mut self.done));
        self
    }

    /// The projection, once nothing is local.
    pub fn result(&self) -> Option<Vec<TermId>> {
        (self.open.is_empty() && self.applications.is_empty())
            .then(|| self.done.iter().copied().collect())
    }

    pub async fn finish(
        mut self,
        terms: &mut Terms,
        meter: &Meter<'_>,
    ) -> Result<Vec<TermId>, Reason> {
        self.sort_out(terms);
        loop {
            if let Some(result) = self.result() {
                return Ok(result);
            }
            if !self.step_exactly(terms) {
                self.follow_model(terms);
                self.sort_out(terms);
            }
            meter.burn(terms, self.take_work()).await?;
        }
    }

    pub fn take_work(&mut self) -> u64 {
        take(&mut self.work) + self.evaluator.take_work()
    }

    /// Applies the first rule that can do anything.
    fn follow_model(&mut self, terms: &mut Terms) {
        let has_progressed = self.split_connectives(terms)
            || self.pass(terms, Self::resolve)
            || self.reduce_array_literal(terms)
            || self.pass(terms, Self::name_application)
            || self.read_shared_equations(terms)
            || self.patience > 0 && self.drop_idle_store(terms)
            || self.eliminate_by_model(terms)
            || self.settle_applications(terms);
        if has_progressed {
            return;
        }
        // What is left is bit-vectors, and disequalities in sorts that have elements to spare.
        let mut variables = self.local_variables(terms, &self.open.clone());
        variables.retain(|&variable| matches!(terms.sort(variable), Sort::Bits(_)));
        match variables.first() {
            Some(&variable) if !self.may_forget => self.fix(terms, variable),
            _ => self.open.clear(),
        }
    }

    /// Flattens the open conjuncts, moves those that are not local to `done`, and keeps only the
    /// tightest bounds on each form, as an equation if they meet.
    fn sort_out(&mut self, terms: &mut Terms) {
        let mut open = IndexSet::default();
        let mut ranges: IndexMap<TermId, [Option<(Int, TermId)>; 2]> = IndexMap::default();
        for formula in take(&mut self.open) {
            self.work += 40;
            for conjunct in terms.conjuncts(formula) {
                let (atom, holds) = terms.polarity(conjunct);
                // A disjunction can hide an equation between arrays, which patient rules look for.
                let is_split = self.patience > 0 && terms.is_connective(atom);
                if !is_split && !self.is_local(terms, conjunct) {
                    let conjunct = tidy(terms, conjunct);
                    self.done.extend((conjunct != Terms::TRUE).then_some(conjunct));
                } else if let Some([form, limit]) = terms.matches(atom, Op::AtMost)
                    && let Some(limit) = terms.as_number(limit)
                {
                    let known = &mut ranges.entry(form).or_default()[usize::from(holds)];
                    if known.as_ref().is_none_or(|(other, _)| (limit < other) == holds) {
                        *known = Some((limit.clone(), conjunct));
                    }
                } else {
                    open.insert(conjunct);
                }
            }
        }
        for (form, range) in ranges {
            match range {
                [Some((below, _)), Some((most, _))] if &below + Int::ONE == most => {
                    let only = terms.int(most);
                    open.insert(terms.equal(form, only));
                }
                _ => open.extend(range.into_iter().flatten().map(|(_, bound)| bound)),
            }
        }
        self.open.extend(open);
    }

    /// Applies the first rule that needs no model and loses nothing, if there is one.
    pub fn step_exactly(&mut self, terms: &mut Terms) -> bool {
        let has_progressed = !self.open.is_empty()
            && (self.substitute_definition(terms)
                || self.substitute_quotient(terms)
                || self.name_quotient(terms)
                || self.reduce_equation(terms)
                || self.eliminate_exactly(terms));
        if has_progressed {
            self.sort_out(terms);
        }
        has_progressed
    }

    /// Replaces a local variable by what a conjunct says that it equals.
    fn substitute_definition(&mut self, terms: &mut Terms) -> bool {
        for place in 0..self.open.len() {
            if let Some((variable, value)) = self.definition(terms, self.open[place]) {
                self.open.remove(place);
                self.substitute(terms, variable, value);
                return true;
            }
        }
        false
    }

    fn definition(&mut self, terms: &mut Terms, literal: TermId) -> Option<(TermId, TermId)> {
        let (atom, holds) = terms.polarity(literal);
        if self.is_local_variable(terms, atom) {
            return Some((atom, Terms::bool(holds)));
        }
        let [a, b] = terms.matches(atom, Op::Equal)?;
        if !holds && terms.sort(a) != Sort::Bool {
            return None;
        }
        let mut candidates = Vec::new();
        if let Some(Constraint { linear, .. }) = Constraint::of(terms, literal) {
            for (place, (leaf, factor)) in linear.monomials.iter().enumerate() {
                if is_unit(factor) && self.is_local_variable(terms, *leaf) {
                    let mut rest = multiple(&-factor, &linear);
                    rest.monomials.remove(place);
                    candidates.push((*leaf, terms.sum(Sort::Int, rest)));
                }
            }
        } else {
            candidates = vec![(a, terms.literal(b, holds)), (b, terms.literal(a, holds))];
        }
        candidates.into_iter().rev().find(|&(variable, value)| {
            self.is_local_variable(terms, variable) && !occurs(terms, variable, value)
        })
    }

    /// Replaces each disjunction by a case of it that holds.
    fn split_connectives(&mut self, terms: &mut Terms) -> bool {
        let mut has_split = false;
        for literal in take(&mut self.open) {
            let (atom, holds) = terms.polarity(literal);
            has_split |= terms.is_connective(atom);
            if let Some((condition, then, otherwise)) = choice(terms, atom) {
                let taken = if self.decide(terms, condition) { then } else { otherwise };
                self.open.push(terms.literal(taken, holds));
            } else if terms.op(atom) == Op::And && !holds {
                let mut cases = terms.operands(atom).to_vec();
                cases.retain(|&case| !self.evaluator.holds(terms, &self.model, case));
                let case = cases.into_iter().min_by_key(|&case| self.is_local(terms, case));
                self.open.extend(case.map(|case| terms.not(case)));
            } else {
                self.open.push(literal);
            }
        }
        has_split
    }

    /// Takes the branch of an `Ite`, reads over writes, and gives Boolean arguments their values.
    fn resolve(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        match (terms.op(term), terms.operands(term)) {
            (Op::Ite, &[condition, then, otherwise]) if terms.sort(term) != Sort::Bool => {
                if self.decide(terms, condition) { then } else { otherwise }
            }
            (Op::Select, &[array, index]) if matches!(terms.op(array), Op::Store | Op::Ite) => {
                self.read_over_writes(terms, array, index)
            }
            (Op::Apply(_), []) => self.spell_out(terms, term),
            (Op::Apply(_) | Op::Select | Op::Store | Op::ConstantArray, operands) => {
                let mut operands = operands.to_vec();
                for operand in &mut operands {
                    if terms.sort(*operand) == Sort::Bool && self.is_local(terms, *operand) {
                        *operand = Terms::bool(self.decide(terms, *operand));
                    }
                }
                terms.rebuild(term, &operands)
            }
            _ => term,
        }
    }

    /// Applies a rule to every local subterm. Returns whether that changed any.
    fn pass(&mut self, terms: &mut Terms, rule: Rule<'a>) -> bool {
        self.rewrite(terms, Substitution::default(), rule)
    }

    fn substitute(&mut self, terms: &mut Terms, from: TermId, to: TermId) {
        self.rewrite(terms, Substitution::from_iter([(from, to)]), |_, _, term| term);
    }

    /// Replaces a variable by its value.
    fn fix(&mut self, terms: &mut Terms, variable: TermId) {
        let value = self.value(terms, variable);
        let constant = terms.constant(terms.sort(variable), &value);
        self.substitute(terms, variable, constant);
    }

    fn rewrite(
        &mut self,
        terms: &mut Terms,
        mut substitution: Substitution,
        rule: Rule<'a>,
    ) -> bool {
        let mut has_changed = false;
        let mut apply = |this: &mut Self, terms: &mut Terms, root: TermId| {
            let image = substitution.apply_with(terms, root, &mut |terms, term| {
                if this.is_local(terms, term) { rule(this, terms, term) } else { term }
            });
            has_changed |= image != root;
            image
        };
        for conjunct in take(&mut self.open) {
            let image = apply(self, terms, conjunct);
            self.open.push(image);
        }
        self.rewrite_applications(terms, &mut apply);
        has_changed
    }

    /// The truth of a formula in the model, which becomes a conjunct.
    fn decide(&mut self, terms: &mut Terms, formula: TermId) -> bool {
        let holds = self.evaluator.holds(terms, &self.model, formula);
        self.open.push(terms.literal(formula, holds));
        holds
    }

    fn value(&mut self, terms: &Terms, term: TermId) -> Value {
        self.evaluator.value(terms, &self.model, term).clone()
    }

    fn have_same_value(&mut self, terms: &Terms, a: TermId, b: TermId) -> bool {
        a == b || self.value(terms, a) == self.value(terms, b)
    }

    /// A new local variable that has the value of `term`.
    fn variable_like(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        let (symbol, value) = (terms.declare("", &[], terms.sort(term)), self.value(terms, term));
        self.model.set_variable(symbol, value);
        self.made.push((symbol, term));
        terms.apply(symbol, &[])
    }

    fn is_local(&mut self, terms: &Terms, root: TermId) -> bool {
        if let Some(&known) = self.locality.get(&root) {
            return known;
        }
        for term in terms.post_order(&[root], &|term| self.locality.contains_key(&term)) {
            let is_local = matches!(terms.op(term), Op::Apply(symbol) if !self.kept.contains(&symbol))
                || terms.operands(term).iter().any(|operand| self.locality[operand]);
            self.locality.insert(term, is_local);
            self.work += 10;
        }
        self.locality[&root]
    }

    fn is_local_variable(&self, terms: &Terms, term: TermId) -> bool {
        terms.as_variable(term).is_some_and(|symbol| !self.kept.contains(&symbol))
    }

    fn local_variables(&self, terms: &Terms, roots: &[TermId]) -> Vec<TermId> {
        let mut variables = terms.variables(roots);
        variables.retain(|&variable| self.is_local_variable(terms, variable));
        variables
    }
}

fn occurs(terms: &Terms, variable: TermId, root: TermId) -> bool {
    terms.post_order(&[root], &|term| term < variable).contains(&variable)
}
