//! Conversions between sorts: those that ACSL makes by itself, which keep the value, and casts.

use invar_ir::{Comparison, Scalar, Span, arithmetic};

use super::comparisons::compare;
use super::{Logician, Typed, number, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::ast::{Expr, ExprKind, TypeName};
use crate::types::Type;

pub fn converted(formula: Formula, sort: Sort) -> Formula {
    let span = formula.span;
    match (formula.sort, sort) {
        (Sort::C(from), Sort::C(to)) if from.id == to.id => formula,
        (from, to) if from == to => formula,
        _ => Formula::new(FormulaKind::Convert(formula.into()), sort, span),
    }
}

fn is_zero(formula: &Formula) -> bool {
    matches!(&formula.kind, FormulaKind::Int(value) if value.is_zero())
}

impl Logician<'_, '_, '_> {
    pub(super) fn is_integral(&self, sort: Sort) -> bool {
        match sort {
            Sort::C(ty) => self.types().is_integer(ty),
            other => other != Sort::Other,
        }
    }

    fn is_aggregate(&self, sort: Sort) -> bool {
        matches!(sort, Sort::C(ty) if self.types().is_aggregate(ty))
    }

    fn refuse<T>(&self, formula: &Formula, wanted: &str) -> Typed<T> {
        match formula.sort {
            Sort::C(ty) if self.types().is_opaque(ty) => {
                unsupported(&format!("arithmetic on `{}`", self.spell(formula.sort)))
            }
            _ => self.misuse(formula, wanted),
        }
    }

    pub(super) fn integer(&mut self, formula: Formula) -> Typed {
        if !self.is_integral(formula.sort) {
            return self.refuse(&formula, "an integer");
        }
        if let (FormulaKind::Convert(inner), Sort::C(ty)) = (&formula.kind, formula.sort)
            && let (FormulaKind::Int(value), Some(scalar)) = (&inner.kind, self.types().scalar(ty))
        {
            return Ok(number(scalar.wrap(value.clone()), formula.span));
        }
        Ok(converted(formula, Sort::Integer))
    }

    /// An `Integer` or a float.
    pub(super) fn numeric(&mut self, formula: Formula) -> Typed {
        match self.format(formula.sort) {
            Some(_) => Ok(formula),
            None if self.is_integral(formula.sort) => self.integer(formula),
            None => self.refuse(&formula, "a number"),
        }
    }

    pub(super) fn boolean(&mut self, formula: Formula) -> Typed {
        let (span, formula) = (formula.span, self.decayed(formula)?);
        if formula.sort == Sort::Boolean {
            return Ok(formula);
        }
        if self.is_aggregate(formula.sort) {
            return self.misuse(&formula, "a condition");
        }
        let operands = self.comparable([formula, number(0, span)])?;
        Ok(compare(Comparison::NotEqual, operands, span))
    }

    /// Two formulas as formulas of one sort, with their values kept.
    pub(super) fn unified(&mut self, [left, right]: [Formula; 2]) -> Typed<[Formula; 2]> {
        match (left.sort, right.sort) {
            (Sort::Boolean, Sort::Boolean) => Ok([left, right]),
            (Sort::C(first), Sort::C(second)) if self.types().as_record(first).is_some() => {
                match self.types().can_link(first, second) {
                    true => Ok([left, right]),
                    false => self.misuse(&right, &format!("`{}`", self.spell(left.sort))),
                }
            }
            _ => self.comparable([left, right]),
        }
    }

    /// Two `Integer`s, two floats of one format, or two pointers of one type.
    pub(super) fn comparable(&mut self, [left, right]: [Formula; 2]) -> Typed<[Formula; 2]> {
        let (left, right) = (self.decayed(left)?, self.decayed(right)?);
        if self.pointee(left.sort).is_some()
            && !(is_zero(&left) && self.pointee(right.sort).is_some())
        {
            let right = self.pointer(right, left.sort)?;
            return Ok([left, right]);
        }
        if self.pointee(right.sort).is_some() {
            return Ok([self.pointer(left, right.sort)?, right]);
        }
        if self.format(left.sort).or(self.format(right.sort)).is_some() {
            return self.common_floats([left, right]);
        }
        Ok([self.integer(left)?, self.integer(right)?])
    }

    fn pointer(&mut self, formula: Formula, sort: Sort) -> Typed {
        let formula = self.decayed(formula)?;
        match self.pointee(formula.sort) {
            _ if is_zero(&formula) => Ok(Formula { sort, ..formula }),
            Some(_) => Ok(converted(formula, sort)),
            None => self.misuse(&formula, "a pointer"),
        }
    }

    /// Whether every value that an integral formula can have is one of this type.
    pub(super) fn fits(&self, formula: &Formula, ty: Scalar) -> bool {
        match (&formula.kind, formula.sort) {
            (_, Sort::Boolean) => true,
            (_, Sort::C(own)) => match (self.types().scalar(own), ty) {
                (_, Scalar::Unbounded { .. }) => true,
                (
                    Some(Scalar::Int { bits, signed }),
                    Scalar::Int { bits: room, signed: has_sign },
                ) => signed == has_sign && bits <= room || has_sign && bits < room,
                _ => false,
            },
            (FormulaKind::Int(value), _) => arithmetic::fits(ty, value),
            (FormulaKind::Convert(inner) | FormulaKind::At(_, inner), _) => self.fits(inner, ty),
            (FormulaKind::Let(_, operands), _) => self.fits(&operands[1], ty),
            (FormulaKind::Conditional(all), _) => all[1..].iter().all(|it| self.fits(it, ty)),
            _ => matches!(ty, Scalar::Unbounded { .. }),
        }
    }

    /// How far an argument is from a parameter's sort, if it can be passed at all.
    pub(super) fn distance(&self, argument: &Formula, sort: Sort) -> Option<u32> {
        let (types, is_integral) = (self.types(), self.is_integral(argument.sort));
        let to = match sort {
            _ if argument.sort == sort => return Some(0),
            Sort::Other => return Some(8),
            Sort::Integer => return is_integral.then_some(1),
            Sort::Boolean => return is_integral.then_some(4),
            Sort::C(to) => to,
        };
        if matches!(argument.sort, Sort::C(from) if types.can_link(from, to)) {
            return Some(0);
        }
        if let Some(target) = types.pointee(to) {
            let Some(own) = self.pointee(argument.sort).or(self.element_type(argument.sort)) else {
                return is_zero(argument).then_some(4);
            };
            let is_near = types.is_void(target) || types.is_void(own);
            return if types.can_link(own, target) { Some(0) } else { is_near.then_some(2) };
        }
        if self.format(sort).is_some() {
            return if is_integral { Some(5) } else { self.format(argument.sort).map(|_| 1) };
        }
        let scalar = types.scalar(to).filter(|_| is_integral && types.is_integer(to))?;
        self.fits(argument, scalar).then_some(2)
    }

    /// The same value in another sort.
    pub(super) fn coerced(&mut self, formula: Formula, sort: Sort) -> Typed {
        match sort {
            Sort::Other => unsupported("definitions over sets, lists and logic types"),
            Sort::Boolean => self.boolean(formula),
            _ if self.distance(&formula, sort).is_none() => {
                let wanted = format!("`{}`", self.spell(sort));
                let mut error = self.misuse(&formula, &wanted);
                if let Err(super::Stop::Error(error)) = &mut error
                    && self.is_integral(sort)
                    && self.is_integral(formula.sort)
                {
                    error.help = Some(format!(
                        "it may not fit: use `integer` in place of {wanted}, or cast"
                    ));
                }
                error
            }
            Sort::Integer => self.integer(formula),
            Sort::C(ty) if self.format(sort).is_some() => self.exact_float(formula, ty),
            Sort::C(ty) => self.changed(formula, ty),
        }
    }

    pub(super) fn cast(&mut self, ty: &TypeName, operand: &Expr, span: Span) -> Typed {
        let sort = self.sort_of(ty)?;
        if let (Some(format), Sort::C(to)) = (self.format(sort), sort)
            && &*ty.words[0].text != "real"
            && let Some(rounded) = self.rounded(operand, format, to)?
        {
            return Ok(rounded);
        }
        let formula = self.term(operand)?;
        let is_result =
            self.is_code && matches!(operand.kind, ExprKind::Name { .. }) && operand.span == span;
        match (formula.sort, sort) {
            (Sort::C(own), Sort::C(to))
                if is_result && matches!(formula.kind, FormulaKind::Result) =>
            {
                if self.types().can_link(own, to) {
                    return Ok(formula);
                }
                let (own, to) = (self.typer.spell(own), self.typer.spell(to));
                self.fail(span, format!("the function returns `{own}`, and not `{to}`"))
            }
            (_, Sort::C(to)) if &*ty.words[0].text != "real" => self.changed(formula, to),
            _ => self.coerced(formula, sort),
        }
    }

    /// The conversion that C makes.
    fn changed(&mut self, formula: Formula, to: Type) -> Typed {
        let sort = Sort::C(to);
        if matches!(formula.sort, Sort::C(from) if self.types().can_link(from, to)) {
            let is_aggregate = self.is_aggregate(sort);
            return Ok(if is_aggregate || self.is_integral(sort) {
                Formula { sort, ..formula }
            } else {
                converted(formula, sort)
            });
        }
        let formula = self.decayed(formula)?;
        let (is_pointer, is_float) =
            (self.pointee(formula.sort).is_some(), self.format(formula.sort).is_some());
        match () {
            () if self.types().is_bool(to) => Ok(converted(self.boolean(formula)?, sort)),
            () if self.pointee(sort).is_some() && (is_pointer || is_zero(&formula)) => {
                self.pointer(formula, sort)
            }
            () if self.is_aggregate(formula.sort) || self.types().scalar(to).is_none() => {
                self.refuse(&formula, &format!("`{}`", self.spell(sort)))
            }
            () if is_pointer || self.pointee(sort).is_some() => {
                unsupported("casts between pointers and numbers in contracts")
            }
            () if is_float && self.is_integral(sort) => {
                unsupported("casts from floats to integers in contracts")
            }
            () => Ok(converted(self.numeric(formula)?, sort)),
        }
    }
}
