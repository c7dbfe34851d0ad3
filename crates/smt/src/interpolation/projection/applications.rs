//! Projects away local applications: of functions, of arrays to indices, and of the operators that
//! are not linear.
//!
//! Each is replaced by a variable, and its arguments are said to equal or differ from those of the
//! others as they do in the model (Ackermann's reduction). For a local function that is all. An
//! application of a kept function is remembered, and is stated again if substitution makes it
//! shared. Quantifiers cannot be eliminated under a function, so at the end each remaining argument
//! is either *narrow*, and is named as a bound plus a constant, or *wide*: then only its width is
//! stated, since with enough room it can avoid every argument that another formula mentions.

use invar_base::Int;
use invar_base::int_ops::Abs;
use invar_terms::{Op, Sort, TermId, Terms};

use super::Projection;
use crate::interpolation::constraint::{Constraint, Relation, coefficient};

/// The conjunct `term = value`, set aside.
#[derive(Clone, Copy)]
pub(super) struct Application {
    pub term: TermId,
    value: TermId,
}

impl Application {
    pub fn sides(&self) -> [TermId; 2] {
        [self.term, self.value]
    }
}

pub(in crate::interpolation) fn is_same_function(terms: &Terms, a: TermId, b: TermId) -> bool {
    let (left, right) = (terms.operands(a), terms.operands(b));
    terms.op(a) == terms.op(b)
        && left.len() == right.len()
        && terms.sort(left[0]) == terms.sort(right[0])
        && (terms.op(a) != Op::Select || left[0] == right[0])
}

/// How far a variable can move in one direction, and the bound that stops it with its slack.
type Room = Option<(Int, Constraint)>;

impl Projection<'_> {
    pub(super) fn is_unnamed_application(&mut self, terms: &Terms, term: TermId) -> bool {
        let is_application = match (terms.op(term), terms.operands(term)) {
            (Op::Apply(_) | Op::Difference, operands) => !operands.is_empty(),
            (Op::Select, &[array, _]) => !matches!(terms.op(array), Op::Store | Op::Ite),
            (Op::Divide | Op::Modulo, &[_, divisor]) => !terms.is_constant(divisor),
            (op, _) => op == Op::Product && terms.sort(term) == Sort::Int,
        };
        is_application && self.is_local(terms, term)
    }

    pub(super) fn name_application(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        if !self.is_unnamed_application(terms, term) {
            return term;
        }
        let (arguments, mut differences) = (terms.operands(term).to_vec(), Vec::new());
        for place in 0..self.applications.len() {
            let other = self.applications[place];
            self.work += 4;
            if !is_same_function(terms, term, other.term) {
                continue;
            }
            let others = terms.operands(other.term).iter().copied();
            let pairs: Vec<(TermId, TermId)> = arguments.iter().copied().zip(others).collect();
            if pairs.iter().any(|&(a, b)| terms.are_distinct(a, b)) {
                continue;
            }
            match pairs.iter().find(|&&(a, b)| !self.have_same_value(terms, a, b)) {
                Some(&(a, b)) => differences.push(terms.not_equal(a, b)),
                None => {
                    self.open.extend(pairs.into_iter().map(|(a, b)| terms.equal(a, b)));
                    return other.value;
                }
            }
        }
        self.open.extend(differences);
        let value = match terms.sort(term) {
            Sort::Bool => Terms::bool(self.value(terms, term).is_true()),
            _ => self.variable_like(terms, term),
        };
        self.applications.push(Application { term, value });
        if let Some([a, b]) = terms.matches(term, Op::Difference) {
            if self.have_same_value(terms, a, b) {
                self.open.push(terms.equal(a, b));
            } else {
                self.differ_at(terms, [a, b], value);
            }
        }
        value
    }

    /// Rewrites arguments and values. What becomes shared, or something else, is a conjunct again.
    pub(super) fn rewrite_applications(
        &mut self,
        terms: &mut Terms,
        apply: &mut dyn FnMut(&mut Self, &mut Terms, TermId) -> TermId,
    ) {
        for place in (0..self.applications.len()).rev() {
            let old = self.applications[place];
            let mut arguments = terms.operands(old.term).to_vec();
            arguments.iter_mut().for_each(|argument| *argument = apply(self, terms, *argument));
            let (term, value) =
                (terms.rebuild(old.term, &arguments), apply(self, terms, old.value));
            if is_same_function(terms, old.term, term) && self.is_unnamed_application(terms, term) {
                self.applications[place] = Application { term, value };
            } else {
                self.applications.remove(place);
                self.open.push(terms.equal(term, value));
            }
        }
    }

    /// Drops the applications that can never be shared. Returns the variables of the others.
    pub(super) fn awaited_variables(&mut self, terms: &Terms) -> Vec<TermId> {
        let mut applications = std::mem::take(&mut self.applications);
        // A local array may turn out to be the value of another application.
        let has_arrays =
            applications.iter().any(|each| matches!(terms.sort(each.term), Sort::Array(_)));
        applications.retain(|each| match terms.op(each.term) {
            Op::Apply(symbol) => self.kept.contains(&symbol),
            Op::Select => has_arrays || !self.is_local(terms, terms.operands(each.term)[0]),
            _ => true,
        });
        let roots: Vec<TermId> = applications.iter().flat_map(Application::sides).collect();
        self.applications = applications;
        self.local_variables(terms, &roots)
    }

    /// Pins the narrowest variable of an argument, or finds all of them wide and forgets them.
    pub(super) fn settle_applications(&mut self, terms: &mut Terms) -> bool {
        if self.applications.is_empty() {
            return false;
        }
        let roots: Vec<TermId> = self.applications.iter().map(|each| each.term).collect();
        let variables = self.local_variables(terms, &roots);
        let mut bounds = self.constraints(terms);
        bounds.retain(|bound| bound.relation == Relation::AtMost);
        let patience = Int::from(self.patience);
        let (mut narrowest, mut margins): (Room, _) = (None, Vec::new());
        for &variable in &variables {
            let [Some(down), Some(up)] = self.room(terms, &bounds, variable) else { continue };
            let width = &down.0 + &up.0;
            if width >= patience {
                let above = up.0.min(patience.clone());
                margins.push((variable, [&patience - &above, above]));
            } else if narrowest.as_ref().is_none_or(|(other, _)| width < *other) {
                narrowest = Some((width, if down.0 <= up.0 { down.1 } else { up.1 }));
            }
        }
        if let Some((_, Constraint { linear, .. })) = narrowest {
            self.open.push(terms.equal_to_zero(linear));
        } else if let Some(&variable) = variables.first().filter(|_| !self.may_forget) {
            self.fix(terms, variable);
        } else {
            self.applications.clear();
            for (variable, margin) in margins {
                for Constraint { linear, .. } in &bounds {
                    let (mut tighter, factor) = (linear.clone(), coefficient(linear, variable));
                    tighter.constant += &margin[usize::from(factor > Int::ZERO)] * factor.abs();
                    self.open.push(terms.at_most_zero(tighter));
                }
            }
        }
        true
    }

    /// The room below and above a variable, while all else keeps its value.
    fn room(&mut self, terms: &mut Terms, bounds: &[Constraint], variable: TermId) -> [Room; 2] {
        let mut rooms: [Room; 2] = [None, None];
        for bound in bounds {
            let factor = coefficient(&bound.linear, variable);
            if factor.is_zero() {
                continue;
            }
            let slack = -self.evaluate(terms, &bound.linear);
            let known = &mut rooms[usize::from(factor > Int::ZERO)];
            let room = &slack / factor.abs();
            if known.as_ref().is_none_or(|(other, _)| room < *other) {
                let mut touching = bound.clone();
                touching.linear.constant += slack;
                *known = Some((room, touching));
            }
        }
        rooms
    }
}
