//! From annotations to the typed tree of [`crate::logic`], by the rules of ACSL 1.20.
//!
//! A construct that Invar does not have stops the typing of its term, up to the nearest predicate
//! around it. That predicate becomes `Unsupported`, and the rest of the clause keeps its meaning.

mod builtins;
mod comparisons;
mod contracts;
mod conversions;
mod definitions;
mod fingerprint;
mod heap;
mod names;
mod placement;
mod places;
mod reals;
mod sets;
mod sums;
mod terms;
mod type_names;

use std::rc::Rc;

use invar_base::{HashMap, Int};
use invar_ir::Span;
use invar_report::Diagnostic;

pub use placement::Waiting;

use super::Typer;
use crate::logic::{Binder, BinderId, DefinitionId, Formula, FormulaKind, Label, Sort, Subset};
use crate::module::Outcome;
use crate::syntax::acsl::ast::Expr;
use crate::syntax::limits;
use crate::types::{Type, Types};

/// The names that a file's annotations have declared.
#[derive(Default)]
pub struct Vocabulary {
    terms: HashMap<Rc<str>, Entry>,
    types: HashMap<Rc<str>, Entry>,
}

enum Entry {
    Overloads(Vec<DefinitionId>),
    Type(Sort),
    /// What it is one of.
    Unsupported(&'static str),
}

/// Why a term has no formula.
enum Stop {
    Error(Box<Diagnostic>),
    Unsupported(Rc<str>),
}

type Typed<T = Formula> = Result<T, Stop>;

impl From<Box<Diagnostic>> for Stop {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Error(error)
    }
}

fn unsupported<T>(what: &str) -> Typed<T> {
    Err(Stop::Unsupported(format!("Invar does not support {what}").into()))
}

/// Where a formula stands, which decides the names and labels that it can use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    /// In a function's contract, and read on entry.
    Entry,
    /// In a function's `assigns`.
    Frame,
    Postcondition,
    /// Among statements, with what `Old` means there.
    Code(Label),
    /// In a definition or a law.
    Theory,
    TypeInvariant,
}

/// Types the formulas of one clause, contract or definition.
struct Logician<'t, 'm, 'a> {
    typer: &'t mut Typer<'m, 'a>,
    site: Site,
    /// The text is C, from `REQUIRES` or `ENSURES`.
    is_code: bool,
    /// Parameters and bound variables, innermost last.
    variables: Vec<(Rc<str>, Formula)>,
    result: Option<Type>,
    /// The labels of the definition or law.
    labels: Vec<Rc<str>>,
    /// The state that is being read. A definition with several labels starts with none.
    current: Option<Label>,
    /// While a set is being typed, the ranges that its element has opened, and the set's own label.
    open_set: Option<(Subset, Option<Label>)>,
    /// A law's quantifiers may range over pointers to structs that are not cells.
    is_lemma: bool,
    copied: u32,
}

impl<'t, 'm, 'a> Logician<'t, 'm, 'a> {
    fn new(typer: &'t mut Typer<'m, 'a>, site: Site) -> Self {
        Self {
            typer,
            site,
            is_code: false,
            variables: Vec::new(),
            result: None,
            labels: Vec::new(),
            current: Some(Label::Here),
            open_set: None,
            is_lemma: false,
            copied: 0,
        }
    }

    fn types(&self) -> &Types {
        self.typer.types()
    }

    fn fail<T>(&self, span: Span, message: impl Into<String>) -> Typed<T> {
        Err(self.typer.error(span, message).into())
    }

    fn fail_with<T>(&self, span: Span, message: impl Into<String>, help: &str) -> Typed<T> {
        Err(self.typer.error_with(span, message.into(), help).into())
    }

    fn spell(&self, sort: Sort) -> String {
        match sort {
            Sort::Boolean => "boolean".into(),
            Sort::Integer => "integer".into(),
            Sort::C(ty) => self.typer.spell(ty),
            Sort::Other => "?".into(),
        }
    }

    fn misuse<T>(&self, formula: &Formula, wanted: &str) -> Typed<T> {
        let (text, sort) =
            (self.typer.module.sources.excerpt(formula.span), self.spell(formula.sort));
        self.fail(
            formula.span,
            format!("`{text}` has the type `{sort}`, but {wanted} is needed here"),
        )
    }

    /// Types something, and gives an `Unsupported` formula of this sort if it stops.
    fn or_unsupported(
        &mut self,
        sort: Sort,
        span: Span,
        read: impl FnOnce(&mut Self) -> Typed,
    ) -> Outcome<Formula> {
        let (variables, current, open_set) =
            (self.variables.len(), self.current, self.open_set.take());
        let result = read(self);
        self.variables.truncate(variables);
        (self.current, self.open_set) = (current, open_set);
        match result {
            Ok(formula) => Ok(formula),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Unsupported(reason)) => {
                Ok(Formula::new(FormulaKind::Unsupported(reason), sort, span))
            }
        }
    }

    fn predicate(&mut self, expr: &Expr) -> Outcome<Formula> {
        self.or_unsupported(Sort::Boolean, expr.span, |this| {
            let term = this.term(expr)?;
            this.boolean(term)
        })
    }

    /// A new variable, and the formula that stands for it.
    fn fresh(&mut self, name: &str, sort: Sort, span: Span) -> (BinderId, Formula) {
        let name = crate::syntax::written_name(name).into();
        let id = self.typer.module.theory.binders.push(Binder { name, sort });
        (id, Formula::new(FormulaKind::Bound(id), sort, span))
    }

    fn bind(&mut self, name: &Rc<str>, sort: Sort, span: Span) -> BinderId {
        let (id, formula) = self.fresh(name, sort, span);
        self.variables.push((name.clone(), formula));
        id
    }

    /// Rewriting repeats operands, and must not make a formula grow without bound.
    fn copy(&mut self, formula: &Formula) -> Typed {
        formula.any(&mut |_| {
            self.copied += 1;
            false
        });
        if self.copied > limits::FORMULA_COPIES {
            return unsupported("formulas as large as this one");
        }
        Ok(formula.clone())
    }
}

fn number(value: impl Into<Int>, span: Span) -> Formula {
    Formula::new(FormulaKind::Int(value.into()), Sort::Integer, span)
}

fn truth(kind: FormulaKind, span: Span) -> Formula {
    Formula::new(kind, Sort::Boolean, span)
}

fn not(operand: Formula, span: Span) -> Formula {
    truth(FormulaKind::Not(operand.into()), span)
}

fn implies(condition: Formula, claim: Formula) -> Formula {
    let span = claim.span;
    match condition.kind {
        FormulaKind::Truth(true) => claim,
        _ => truth(FormulaKind::Implies(Box::new([condition, claim])), span),
    }
}

/// The conjunction of the operands, or else their disjunction.
fn junction(is_and: bool, mut operands: Vec<Formula>, span: Span) -> Formula {
    match operands.len() {
        0 => truth(FormulaKind::Truth(is_and), span),
        1 => operands.remove(0),
        _ if is_and => truth(FormulaKind::And(operands), span),
        _ => truth(FormulaKind::Or(operands), span),
    }
}

/// The formula as it is at a label.
fn at(label: Label, formula: Formula) -> Formula {
    if first_read(&formula).is_none() {
        return formula;
    }
    let (sort, span) = (formula.sort, formula.span);
    Formula::new(FormulaKind::At(label, formula.into()), sort, span)
}

/// Where a formula first reads the program's state with no `At` of its own around the read.
fn first_read(formula: &Formula) -> Option<Span> {
    use FormulaKind::*;
    match &formula.kind {
        At(..) => None,
        Local(_) | Global(_) | Dereference(_) | Valid { .. } | Heap(..) | Unsupported(_) => {
            Some(formula.span)
        }
        Address(place) => {
            let mut place = &**place;
            loop {
                place = match &place.kind {
                    Member { record, .. } => record,
                    Index { array, index } if first_read(index).is_none() => array,
                    Index { index: inner, .. } | Dereference(inner) => return first_read(inner),
                    _ => return None,
                };
            }
        }
        other => {
            let mut first = None;
            other.visit_operands(&mut |operand| first = first.or_else(|| first_read(operand)));
            first
        }
    }
}

/// Changes every label in a formula.
fn relabel(formula: &mut Formula, change: &mut dyn FnMut(&mut Label)) {
    match &mut formula.kind {
        FormulaKind::At(label, _) => change(label),
        FormulaKind::Apply(_, labels, _) => labels.iter_mut().for_each(&mut *change),
        _ => {}
    }
    formula.kind.change_operands(&mut |operand| relabel(operand, change));
}
