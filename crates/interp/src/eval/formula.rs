//! Formulas: quantifiers, earlier memory and definitions.
//!
//! A formula is true, false or *undecided*, and the connectives are Kleene's. It is undecided where
//! it rests on an invalid load, on a definition with no body, or on a quantifier that has too many
//! values and no witness among those tried. A run ends there, so no verdict rests on a guess.
//!
//! A variable with many values is first made an unknown, and its values are split only where the
//! body compares it with a number. That decides `\forall int v; Count(a, v) == Count(b, v)`.
//!
//! Applications are remembered. One that would nest too deeply on the host's stack is put off with
//! [`Need::Application`]: the outermost application works it out first, and then tries again.

use std::rc::Rc;

use invar_base::{HashMap, Int};
use invar_ir::*;

use super::heap::Reached;
use super::{Choices, Evaluated, Evaluator, Need, Split};
use crate::machine::Limit;
use crate::memory::Past;
use crate::value::{BlockId, NULL, Pointer, UnknownId, Value};

/// The most nodes that one statement's formulas may take, over all its attempts.
pub(crate) const MAX_FORMULA_WORK: u64 = 200_000;
/// The depth of the bodies that may be open on the host's stack before one more is entered.
const MAX_NESTING: u32 = 64;
/// How many values near 0, or near its ends, are tried for a variable that has too many.
const SAMPLES: u32 = 48;
const INNER_SAMPLES: u32 = 4;
/// A variable with more values than this is first tried as an unknown, in at most this many parts.
const FEW_VALUES: u32 = 128;
const LAST_UNKNOWN: usize = i32::MAX as usize;

pub(super) const UNDECIDED: Need = Need::Beyond(Limit::Undecided);

/// The index of a [`Past`] in the state, or `None` for the present.
pub(crate) type When = Option<u32>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Application {
    pub(super) definition: DefinitionId,
    pub(super) labels: Vec<When>,
    pub(super) arguments: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Scope {
    /// Innermost last.
    bound: Vec<(BoundId, Value)>,
    labels: Vec<When>,
    nesting: u32,
    /// What the unknowns that quantifiers have made stand for. Their ids count down from the last.
    unknowns: Vec<Rc<Choices>>,
    /// `None` for one that is undecided.
    known: HashMap<Application, Option<Value>>,
    /// What each route has led to, in a state and from a cell.
    pub reached: HashMap<(DefinitionId, When, BlockId), Rc<Reached>>,
}

/// `None` for what is undecided. Other needs pass.
pub(crate) fn decided<T>(result: Evaluated<T>) -> Evaluated<Option<T>> {
    match result {
        Err(Need::Beyond(Limit::Undecided)) => Ok(None),
        other => other.map(Some),
    }
}

impl Evaluator<'_> {
    /// The state that memory is being read in, unless that is the present.
    pub(super) fn past(&self) -> Option<&Past> {
        Some(&self.machine.state.pasts[self.when.get()? as usize])
    }

    #[inline(never)]
    pub(super) fn logic(&self, logic: Logic) -> Evaluated<Value> {
        let was_in_formula = self.is_in_formula.replace(true);
        let value = match logic {
            Logic::Bound(variable) => {
                let scope = self.scope.borrow();
                let found = scope.bound.iter().rfind(|(known, _)| *known == variable);
                found.map(|(_, value)| value.clone()).ok_or(UNDECIDED)
            }
            Logic::Quantified(quantifier, variable, body) => (self
                .witness(quantifier, variable, body))
            .map(|found| Value::truth(found.is_some() == (quantifier == Quantifier::Exists))),
            Logic::At(label, operand) => self.at(label, &mut || self.value(operand)),
            Logic::Apply(definition, labels, arguments) => {
                self.application(definition, labels, arguments).and_then(|it| self.apply(it))
            }
            Logic::Arguments(..) => Err(UNDECIDED),
        };
        self.is_in_formula.set(was_in_formula);
        value
    }

    /// What an operation with no defined result comes to.
    pub(super) fn undefined(&self) -> Need {
        if self.is_in_formula.get() { UNDECIDED } else { Need::Beyond(Limit::Undefined) }
    }

    pub(super) fn afford(&self) -> Evaluated<()> {
        let is_spent = self.work.get() > self.machine.formula_work_left;
        if is_spent { Err(Need::Beyond(Limit::FormulaWork)) } else { Ok(()) }
    }

    fn moment(&self, label: Label) -> Evaluated<When> {
        match label {
            Label::Here => Ok(None),
            Label::Mark(mark) => {
                let position = self.machine.state.pasts.iter().rposition(|past| past.mark == mark);
                Ok(Some(position.ok_or(UNDECIDED)? as u32))
            }
            // Outside a definition it is any state at all.
            Label::Parameter(position) => {
                self.scope.borrow().labels.get(usize::from(position)).copied().ok_or(UNDECIDED)
            }
        }
    }

    /// Does something with memory as it is at a label.
    pub fn at<T>(&self, label: Label, work: &mut dyn FnMut() -> Evaluated<T>) -> Evaluated<T> {
        let outer = self.when.replace(self.moment(label)?);
        let result = work();
        self.when.set(outer);
        result
    }

    pub fn with_bound<T>(&self, variable: BoundId, value: Value, work: &mut dyn FnMut() -> T) -> T {
        self.scope.borrow_mut().bound.push((variable, value));
        let result = work();
        self.scope.borrow_mut().bound.pop();
        result
    }

    /// The first value at which the body of a `ForAll` is false, or that of an `Exists` true.
    pub fn witness(
        &self,
        quantifier: Quantifier,
        variable: BoundId,
        body: ExprId,
    ) -> Evaluated<Option<Value>> {
        let wanted = quantifier == Quantifier::Exists;
        let mut is_decided = true;
        let mut is_witness = |value: &Value| {
            self.afford()?;
            let truth =
                decided(self.with_bound(variable, value.clone(), &mut || self.truth(body)))?;
            is_decided &= truth.is_some();
            Ok(truth == Some(wanted))
        };
        let samples = match self.machine.program.theory.bound[variable].ty {
            Scalar::Pointer => match self.guarded_cells(quantifier, variable, body)? {
                Some(cells) => {
                    for cell in cells {
                        if is_witness(&cell)? {
                            return Ok(Some(cell));
                        }
                    }
                    return if is_decided { Ok(None) } else { Err(UNDECIDED) };
                }
                None => vec![Value::Pointer(Pointer::to(NULL))],
            },
            Scalar::Float(format) => [0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 1e30, -1e30]
                .map(|it| Value::Float(format.from_f64(it)))
                .into(),
            _ => match self.reach_of(variable, body, wanted)? {
                None => return Ok(None),
                Some(reach) => match (
                    self.witness_by_parts(variable, (body, wanted), &reach.ends)?,
                    reach.ends,
                ) {
                    (Some(found), _) => return Ok(found),
                    (_, [Some(mut next), Some(last)])
                        if &last - &next < (self.machine.formula_work_left / 3).into() =>
                    {
                        while next <= last {
                            let value = Value::Int(next.clone());
                            if is_witness(&value)? {
                                return Ok(Some(value));
                            }
                            next += 1;
                        }
                        return if is_decided { Ok(None) } else { Err(UNDECIDED) };
                    }
                    (_, ends) => self.samples(ends, reach.landmarks),
                },
            },
        };
        for value in samples {
            if is_witness(&value)? {
                return Ok(Some(value));
            }
        }
        Err(UNDECIDED)
    }

    pub(super) fn bound_choices(&self, unknown: UnknownId) -> Option<Rc<Choices>> {
        self.scope.borrow().unknowns.get(LAST_UNKNOWN - unknown.index()).cloned()
    }

    /// Whether there is a witness, unless the values must be tried one by one.
    fn witness_by_parts(
        &self,
        variable: BoundId,
        (body, wanted): (ExprId, bool),
        ends: &[Option<Int>; 2],
    ) -> Evaluated<Option<Option<Value>>> {
        let Some(all) =
            Choices::between(ends.clone()).filter(|all| all.count() > FEW_VALUES.into())
        else {
            return Ok(None);
        };
        let mut parts = vec![all];
        for _ in 0..FEW_VALUES {
            self.afford()?;
            let Some(part) = parts.pop().map(Rc::new) else { return Ok(Some(None)) };
            let unknown = UnknownId::new(LAST_UNKNOWN - self.scope.borrow().unknowns.len());
            self.scope.borrow_mut().unknowns.push(part.clone());
            let value = self.settled(Value::Unknown(unknown, Int::ZERO));
            match decided(self.with_bound(variable, value, &mut || self.contained_truth(body))) {
                Ok(Some(truth)) if truth == wanted => {
                    return Ok(Some(Some(Value::Int(part.simplest()))));
                }
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(Need::Split(split)) if split.unknown == unknown => {
                    let Split { range: Some((least, greatest)), .. } = *split else { break };
                    parts.extend(part.part(&least, &greatest).into_iter().flatten().rev());
                }
                Err(need) => return Err(need),
            }
        }
        Ok(None)
    }

    /// Puts off no application, since that may hold an unknown which means nothing further out.
    fn contained_truth(&self, body: ExprId) -> Evaluated<bool> {
        loop {
            match self.truth(body) {
                Err(Need::Application(_)) if self.scope.borrow().nesting > MAX_NESTING => {
                    return Err(UNDECIDED);
                }
                Err(Need::Application(first)) => drop(decided(self.work_out(*first))?),
                result => return result,
            }
        }
    }

    /// The likeliest witnesses between two ends, the plainest first.
    fn samples(&self, [least, greatest]: [Option<Int>; 2], landmarks: Vec<Int>) -> Vec<Value> {
        let count = if self.scope.borrow().bound.is_empty() { SAMPLES } else { INNER_SAMPLES };
        let is_inside = |it: &Int| {
            least.as_ref().is_none_or(|low| low <= it)
                && greatest.as_ref().is_none_or(|high| it <= high)
        };
        let ends = || least.iter().chain(&greatest).cloned();
        let centre = Some(Int::ZERO)
            .filter(is_inside)
            .or_else(|| ends().min_by_key(|end| end * end))
            .unwrap_or_default();
        let near = (0..count).flat_map(|step| [&centre + step, &centre - step - 1]);
        let far = [31, 64].into_iter().flat_map(|bits| [Int::ONE << bits, -(Int::ONE << bits) - 1]);
        let landmarks = landmarks.into_iter().flat_map(|it| [it.clone(), &it - 1, it + 1]);
        near.chain(landmarks).chain(ends()).chain(far).filter(is_inside).map(Value::Int).collect()
    }

    pub fn application(
        &self,
        definition: DefinitionId,
        labels: [Label; MAX_LABELS],
        arguments: Option<ExprId>,
    ) -> Evaluated<Application> {
        let count = self.machine.program.theory.definitions[definition].labels.into();
        let mut application = Application { definition, labels: Vec::new(), arguments: Vec::new() };
        for &label in &labels[..count] {
            application.labels.push(self.moment(label)?);
        }
        for argument in self.exprs.arguments(arguments) {
            application.arguments.push(self.value(argument)?);
        }
        Ok(application)
    }

    /// Does something with the body of a definition, in the scope of an application.
    pub fn inside<T>(
        &self,
        application: &Application,
        work: &mut dyn FnMut(ExprId) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let program = self.machine.program;
        let definition = &program.theory.definitions[application.definition];
        let body = definition
            .body
            .filter(|_| std::ptr::eq(self.exprs, &program.exprs))
            .ok_or(UNDECIDED)?;
        let mut scope = self.scope.borrow_mut();
        let (bound, labels) =
            (scope.bound.len(), std::mem::replace(&mut scope.labels, application.labels.clone()));
        scope.bound.extend(
            definition.parameters.iter().copied().zip(application.arguments.iter().cloned()),
        );
        drop(scope);
        let result = work(body);
        let mut scope = self.scope.borrow_mut();
        scope.bound.truncate(bound);
        scope.labels = labels;
        result
    }

    fn apply(&self, application: Application) -> Evaluated<Value> {
        if let Some(heap) = &self.machine.program.theory.definitions[application.definition].heap {
            return self.heap_predicate(heap, &application);
        }
        if self.scope.borrow().nesting > 0 {
            return self.unfold(&application);
        }
        self.work_out(application)
    }

    /// Works out the applications that one puts off, and then that one.
    fn work_out(&self, application: Application) -> Evaluated<Value> {
        let mut waiting = vec![application];
        loop {
            match self.unfold(&waiting[waiting.len() - 1]) {
                Err(Need::Application(first)) => waiting.push(*first),
                Ok(_) | Err(Need::Beyond(Limit::Undecided)) if waiting.len() > 1 => {
                    drop(waiting.pop())
                }
                result => return result,
            }
        }
    }

    fn unfold(&self, application: &Application) -> Evaluated<Value> {
        self.work.set(self.work.get() + 6);
        self.afford()?;
        let nesting = self.scope.borrow().nesting;
        if let Some(known) = self.scope.borrow().known.get(application) {
            return known.clone().ok_or(UNDECIDED);
        }
        if nesting > MAX_NESTING {
            return Err(Need::Application(application.clone().into()));
        }
        let value = decided(self.inside(application, &mut |body| {
            self.scope.borrow_mut().nesting = nesting + 2 + self.exprs.depth(body);
            let value = self.value(body);
            self.scope.borrow_mut().nesting = nesting;
            value
        }))?;
        self.scope.borrow_mut().known.insert(application.clone(), value.clone());
        value.ok_or(UNDECIDED)
    }
}
