//! The rules of inference for formulas. Each gives a valid formula, whatever terms it is given, so
//! these are all that a proof trusts: the search for instances is free to be wrong.
//!
//! Induction is a stronger Skolemisation, as in Reynolds and Kuncak, "Induction for SMT solvers"
//! (2015): if there is a counterexample there is a least one, so the formula holds below it.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{Inference, Rule, Scalar};
use invar_lattices::Interval;
use invar_smt::terms::{Sort, Substitution, TermId, Terms};

use super::{Binding, Mention, Name, Subject, Universal};
use crate::Encoder;
use crate::axioms::Law;
use crate::numbers::{EXACT, Number};
use crate::value::Value;

/// A valid implication.
#[derive(Clone, Copy)]
pub(crate) struct Consequence {
    pub premise: TermId,
    pub conclusion: TermId,
}

impl Encoder<'_> {
    /// Applies a rule, and fills in the symbols that it makes. `None` if it does not apply.
    pub(crate) fn infer(&mut self, inference: &mut Inference) -> Option<Consequence> {
        self.work += 60;
        let (mut mentions, mut guard) = (Vec::new(), Terms::TRUE);
        for subject in &inference.subjects {
            let mention = self.formulas.mentions.get(subject)?.clone();
            guard = self.terms.and(guard, mention.guard);
            mentions.push(mention);
        }
        let term = *inference.subjects.first()?;
        let (premise, conclusion) = match (inference.rule, &mentions[0].subject) {
            (Rule::Unfolding, _) => match inference.values[..] {
                [Some(point)] => {
                    let moved = self.moved_to(term, point, guard)?;
                    self.unfolding(moved)?
                }
                _ => self.unfolding(term)?,
            },
            (Rule::Frame, _) => self.frame(inference, guard)?,
            (Rule::Drift, _) => self.drift(inference, guard)?,
            (Rule::Instance, Subject::Each(variables, body)) => {
                let values: Vec<TermId> =
                    inference.values.iter().copied().collect::<Option<_>>()?;
                let sorts =
                    |list: &[TermId]| Vec::from_iter(list.iter().map(|&it| self.terms.sort(it)));
                (sorts(&values) == sorts(variables)).then_some(())?;
                let pairs = variables.iter().copied().zip(values);
                (term, Substitution::from_iter(pairs).apply(&mut self.terms, *body))
            }
            (Rule::Instance, Subject::Universal(universal)) => {
                let (guard, holds) =
                    self.instance_of(universal, &mentions, &inference.values, guard)?;
                (self.terms.and(guard, term), holds)
            }
            (Rule::Counterexample, Subject::Universal(universal)) if universal.below.is_none() => {
                let (guard, fails) = self.counterexample(universal, &mentions[0], inference)?;
                (self.and_not(guard, term), fails)
            }
            _ => return None,
        };
        Some(Consequence { premise, conclusion })
    }

    /// New symbols for a variable, of which nothing is known. They only stand in patterns.
    pub(crate) fn placeholder(&mut self, name: Name) -> Binding {
        let mut binding = self.witness(name);
        if self.type_of(name) == Scalar::Pointer {
            binding.value.base = self.terms.variable("base", Sort::Int);
            binding.value.number = self.unknown_number(EXACT);
        }
        binding
    }

    /// A body, with these values for its variables, and the condition under which it is right.
    pub(crate) fn body_at(
        &mut self,
        universal: &Universal,
        scope: &[Binding],
        bindings: &[Binding],
        guard: TermId,
    ) -> (TermId, TermId) {
        let mut rest = universal.clone();
        rest.variables.retain(|&name| bindings.iter().all(|binding| binding.name != name));
        let scope = [scope, bindings].concat();
        self.within(&scope, guard, &mut |this, state| this.universal(state, &rest, None))
    }

    /// Gives a variable that is no pointer a term, and says when that is a value of its type.
    fn bind(&mut self, name: Name, term: TermId) -> Option<(Binding, TermId)> {
        let ty = self.number_type(self.type_of(name));
        (self.terms.sort(term) == self.sort_of(ty)).then_some(())?;
        let fits = match ty.range().filter(|_| ty != Scalar::BOOL) {
            Some((least, greatest)) => {
                self.between(Number { term, range: Interval::ALL }, &least, &greatest)
            }
            None => Terms::TRUE,
        };
        let number = self.of_type(ty, term);
        Some((Binding { name, value: self.plain(number), target: None }, fits))
    }

    fn instance_of(
        &mut self,
        universal: &Universal,
        mentions: &[Mention],
        values: &[Option<TermId>],
        guard: TermId,
    ) -> Option<(TermId, TermId)> {
        let lent = || mentions.iter().flat_map(|mention| mention.scope.iter());
        let (mut values, mut bindings, mut applies) = (values.iter(), Vec::new(), Terms::TRUE);
        for &name in &universal.variables {
            let is_pointer = self.type_of(name) == Scalar::Pointer;
            let base = if is_pointer { *values.next()? } else { None };
            let Some(term) = *values.next()? else { continue };
            bindings.push(match name {
                Name::Label(_) | Name::Ambient => {
                    let is_memory =
                        |it: &Binding| matches!(it.name, Name::Label(_) | Name::Ambient);
                    let own = lent().find(|it| is_memory(it) && it.value.number.term == term)?;
                    Binding { name, ..*own }
                }
                _ if is_pointer => {
                    let is_kin = |it: &&Binding| {
                        self.type_of(it.name) == Scalar::Pointer && Some(it.value.base) == base
                    };
                    let kin: Vec<&Binding> = lent().filter(is_kin).collect();
                    let same = kin.iter().find(|it| it.value.number.term == term);
                    (self.terms.sort(term) == Sort::Int).then_some(())?;
                    let value = Value { number: self.of_type(EXACT, term), ..kin.first()?.value };
                    Binding { name, value, target: same.and_then(|it| it.target) }
                }
                _ => {
                    let (binding, fits) = self.bind(name, term)?;
                    applies = self.terms.and(applies, fits);
                    binding
                }
            });
        }
        if let Some((measure, limit)) = &universal.below {
            let (measure, zero) = (self.measured(measure, &bindings)?, self.terms.int(0));
            let bounds =
                [applies, self.terms.at_most(zero, measure), self.terms.less(measure, *limit)];
            applies = self.terms.all(&bounds);
        }
        let inner = self.terms.and(guard, applies);
        let (holds, is_right) = self.body_at(universal, &mentions[0].scope, &bindings, inner);
        let applies = if is_right == inner { applies } else { is_right };
        Some((guard, self.terms.implies(applies, holds)))
    }

    /// `measure` has a coefficient for each variable, and then a constant.
    fn measured(&mut self, measure: &[TermId], bindings: &[Binding]) -> Option<TermId> {
        let (&constant, coefficients) = measure.split_last()?;
        (coefficients.len() == bindings.len()).then_some(())?;
        let mut sum = Some(constant).filter(|&it| self.terms.sort(it) == Sort::Int)?;
        for (&coefficient, binding) in coefficients.iter().zip(bindings) {
            let coefficient = self.terms.as_number(coefficient)?.clone();
            let summand = self.terms.scale(binding.value.number.term, &coefficient);
            sum = self.terms.add(sum, summand);
        }
        Some(sum)
    }

    /// Whether induction may change a variable. The others keep their values in its hypothesis.
    pub(crate) fn is_counted(&self, name: Name) -> bool {
        let ty = self.type_of(name);
        matches!(name, Name::Bound(_)) && ty.is_integer() && ty != Scalar::BOOL
    }

    fn counterexample(
        &mut self,
        universal: &Universal,
        mention: &Mention,
        inference: &mut Inference,
    ) -> Option<(TermId, TermId)> {
        let witnesses: Vec<Binding> =
            universal.variables.iter().map(|&it| self.witness(it)).collect();
        inference.witnesses = self.terms_of(&witnesses);
        let (holds, guard) = self.body_at(universal, &mention.scope, &witnesses, mention.guard);
        let fails = self.terms.not(holds);
        if inference.values.is_empty() {
            return Some((guard, fails));
        }
        let measure: Vec<TermId> = inference.values.iter().copied().collect::<Option<_>>()?;
        let (counted, fixed): (Vec<Binding>, Vec<Binding>) =
            witnesses.into_iter().partition(|witness| self.is_counted(witness.name));
        let below = Some((measure.clone(), self.measured(&measure, &counted)?));
        let variables = counted.iter().map(|binding| binding.name).collect();
        let subject =
            Subject::Universal(Rc::new(Universal { variables, below, ..universal.clone() }));
        let hypothesis = self.unknown(Sort::Bool, Law::None);
        let scope = [&mention.scope[..], &fixed].concat().into();
        self.formulas.mentions.insert(hypothesis, Mention { subject, scope, guard });
        inference.witnesses.push(hypothesis);
        Some((guard, self.terms.and(fails, hypothesis)))
    }

    fn unfolding(&mut self, term: TermId) -> Option<(TermId, TermId)> {
        let (definition, mention) =
            (self.definition_of(term)?, self.formulas.mentions[&term].clone());
        let (value, guard, calls) = self.body_of(definition, &mention.scope, mention.guard)?;
        let mut descends = Terms::TRUE;
        for (condition, call) in calls {
            let callee = self.definition_of(call)?;
            let [own, next] = [(definition, term), (callee, call)]
                .map(|(definition, term)| self.descent(definition).measure(&mut self.terms, term));
            let zero = self.terms.int(0);
            let bounds = [self.terms.at_most(zero, own), self.terms.less(next, own)];
            let is_less = self.terms.all(&bounds);
            let is_less = self.terms.implies(condition, is_less);
            descends = self.terms.and(descends, is_less);
        }
        let is_equal = self.terms.equal(term, value);
        Some((guard, self.terms.implies(descends, is_equal)))
    }

    /// An application, with another value for the argument that it recurses on.
    fn moved_to(&mut self, term: TermId, point: TermId, guard: TermId) -> Option<TermId> {
        let definition = self.definition_of(term)?;
        let (slot, _) = self.descent(definition).step?;
        let mut scope = self.formulas.mentions[&term].scope.to_vec();
        let position = (0..scope.len()).find(|&at| self.terms_of(&scope[..=at]).len() > slot)?;
        let name = Some(scope[position].name).filter(|&name| self.is_counted(name))?;
        let fits;
        (scope[position], fits) = self.bind(name, point)?;
        let guard = self.terms.and(guard, fits);
        Some(
            self.within(&[], guard, &mut |this, state| {
                this.application(state, definition, scope.clone())
            })
            .0,
        )
    }

    /// Two applications of one definition.
    fn twins(&self, inference: &Inference) -> Option<(invar_ir::DefinitionId, [TermId; 2])> {
        let twins: [TermId; 2] = inference.subjects[..].try_into().ok()?;
        let [a, b] = twins.map(|term| self.definition_of(term));
        Some((a.filter(|_| a == b)?, twins))
    }

    /// The values are the bases of the arguments that are pointers.
    fn frame(&mut self, inference: &Inference, guard: TermId) -> Option<(TermId, TermId)> {
        let (definition, twins) = self.twins(inference)?;
        self.nature(definition).is_shallow.then_some(())?;
        let [ours, theirs] = twins.map(|term| self.terms.operands(term).to_vec());
        let labels = usize::from(self.program.theory.definitions[definition].labels);
        let (scope, mut conditions) =
            (Rc::clone(&self.formulas.mentions[&twins[0]].scope), Vec::new());
        let mut bases = inference.values.iter();
        for binding in scope.iter() {
            if self.type_of(binding.name) == Scalar::Pointer {
                let base = (*bases.next()?).filter(|&it| self.as_base(it).is_some())?;
                (0..labels)
                    .all(|at| self.share_block([ours[at], theirs[at]], base))
                    .then_some(())?;
                conditions.push(self.terms.equal(binding.value.base, base));
            }
        }
        conditions.extend((labels..ours.len()).map(|at| self.terms.equal(ours[at], theirs[at])));
        let (are_alike, are_equal) =
            (self.terms.all(&conditions), self.terms.equal(twins[0], twins[1]));
        Some((guard, self.terms.implies(are_alike, are_equal)))
    }

    /// This holds of any two functions of an integer. The value is where to start from.
    fn drift(&mut self, inference: &mut Inference, guard: TermId) -> Option<(TermId, TermId)> {
        let (definition, twins) = self.twins(inference)?;
        let (slot, is_down) = self.descent(definition).step?;
        let start = (*inference.values.first()?).filter(|&it| self.terms.sort(it) == Sort::Int)?;
        let (end, turn) = (self.terms.operands(twins[0])[slot], self.unknown_number(EXACT).term);
        inference.witnesses = vec![turn];
        let before = self.terms.offset(turn, &if is_down { Int::NEG_ONE } else { Int::ONE });
        let mut differences = Vec::new();
        for point in [start, before, turn, end] {
            let (a, b) =
                (self.moved_to(twins[0], point, guard)?, self.moved_to(twins[1], point, guard)?);
            differences.push(match self.terms.sort(a) {
                Sort::Bool => self.terms.equal(a, b),
                _ => self.terms.subtract(a, b),
            });
        }
        let terms = &mut self.terms;
        let [_, is_level_before, is_level_after, is_level] =
            [0, 1, 2, 3].map(|at| terms.equal(differences[0], differences[at]));
        let mut in_order = |a, b| if is_down { terms.at_most(a, b) } else { terms.at_most(b, a) };
        let [is_span, is_late, is_early] =
            [(start, end), (start, before), (turn, end)].map(|(a, b)| in_order(a, b));
        let found = [is_late, is_early, is_level_before, terms.not(is_level_after)];
        let (found, differs) = (terms.all(&found), terms.not(is_level));
        let differs = terms.and(is_span, differs);
        let mut facts = vec![terms.implies(differs, found)];
        // The turn is explained by what is read there, and the start by where the recursion stops.
        for (twin, point) in twins.into_iter().flat_map(|twin| [(twin, start), (twin, turn)]) {
            let application = self.moved_to(twin, point, guard)?;
            let (applies, holds) = self.unfolding(application)?;
            facts.push(self.terms.implies(applies, holds));
        }
        Some((guard, self.terms.all(&facts)))
    }
}
