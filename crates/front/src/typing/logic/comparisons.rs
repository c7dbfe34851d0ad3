//! Comparisons: chains of them, and the equality of structs and arrays, member by member.

use std::rc::Rc;

use invar_ir::{Comparison, Quantifier, Span};

use super::places::{element_of, member_of};
use super::{Logician, Typed, implies, junction, not, number, truth, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::ast::Expr;
use crate::syntax::{cover, limits};
use crate::types::Length;

pub fn compare(comparison: Comparison, operands: [Formula; 2], span: Span) -> Formula {
    truth(FormulaKind::Compare(comparison, operands.into()), span)
}

impl Logician<'_, '_, '_> {
    pub(super) fn chain(&mut self, operands: &[Expr], operators: &[Rc<str>], span: Span) -> Typed {
        let mut links = Vec::new();
        let mut left = self.operand(&operands[0])?;
        for (operator, next) in operators.iter().zip(&operands[1..]) {
            let right = self.operand(next)?;
            let is_last = links.len() + 1 == operators.len();
            let span = if operators.len() == 1 { span } else { cover(left.0.span, right.0.span) };
            let again = if is_last { number(0, span) } else { self.copy(&right.0)? };
            let first = std::mem::replace(&mut left, (again, right.1));
            links.push(self.link(operator, [first, right], span)?);
        }
        Ok(junction(true, links, span))
    }

    #[inline(never)]
    fn link(&mut self, operator: &str, mut operands: [Operand; 2], span: Span) -> Typed {
        if operator.starts_with('>') {
            operands.reverse();
        }
        let comparison = match operator {
            "==" => Comparison::Equal,
            "!=" => Comparison::NotEqual,
            "<" | ">" => Comparison::Less,
            _ => Comparison::LessOrEqual,
        };
        let [(left, left_error), (right, right_error)] = operands;
        if left_error.is_ne() || right_error.is_ne() {
            return self.against_real(comparison, [left, right], [left_error, right_error], span);
        }
        let is_whole = |sort| match sort {
            Sort::C(ty) => {
                self.types().as_record(ty).is_some()
                    || !self.is_code && self.types().is_aggregate(ty)
            }
            other => other == Sort::Boolean,
        };
        match comparison {
            Comparison::Equal => self.equal([left, right], 0, span),
            Comparison::NotEqual if is_whole(left.sort) && is_whole(right.sort) => {
                Ok(not(self.equal([left, right], 0, span)?, span))
            }
            _ => Ok(compare(comparison, self.comparable([left, right])?, span)),
        }
    }

    /// `depth` counts the structs and arrays that the operands are parts of.
    pub(super) fn equal(&mut self, [left, right]: [Formula; 2], depth: u32, span: Span) -> Typed {
        if depth > limits::ANNOTATION_DEPTH {
            return unsupported("comparisons of structs that are nested this deeply");
        }
        let arrays = match (left.sort, right.sort) {
            (Sort::C(first), Sort::C(second)) => {
                self.types().as_array(first).zip(self.types().as_array(second))
            }
            _ => None,
        };
        if let Some(((element, length), (_, other))) = arrays.filter(|_| depth > 0 || !self.is_code)
        {
            let count = match length {
                Length::Fixed(count) if length == other => count,
                Length::Unknown if depth > 0 => 0,
                _ => return unsupported("comparisons of arrays that differ in length"),
            };
            let (binder, index) = self.fresh("k", Sort::Integer, span);
            let guard = vec![
                compare(Comparison::LessOrEqual, [number(0, span), index.clone()], span),
                compare(Comparison::Less, [index.clone(), number(count, span)], span),
            ];
            let other = self.element_type(right.sort).unwrap_or(element);
            let elements = [
                element_of(left, index.clone(), element, span),
                element_of(right, index, other, span),
            ];
            let body = implies(junction(true, guard, span), self.equal(elements, depth + 1, span)?);
            return Ok(truth(
                FormulaKind::Quantified(Quantifier::ForAll, vec![binder], body.into()),
                span,
            ));
        }
        let [left, right] = self.unified([left, right])?;
        match left.sort {
            Sort::Boolean => Ok(truth(FormulaKind::Equivalent(Box::new([left, right])), span)),
            Sort::C(ty) if self.types().as_record(ty).is_some() => {
                if self.types().as_record(ty).is_some_and(|record| record.is_union) {
                    return unsupported("comparisons of unions");
                }
                let mut all = Vec::new();
                for member in self.types().layout(ty).iter().flat_map(|layout| &layout.members) {
                    let operands = [self.copy(&left)?, self.copy(&right)?];
                    let operands =
                        operands.map(|record| member_of(record, member, member.offset, span));
                    all.push(self.equal(operands, depth + 1, span)?);
                }
                Ok(junction(true, all, span))
            }
            // A struct equals itself even if it holds a NaN.
            sort if depth > 0 && self.format(sort).is_some() => {
                let both = junction(
                    true,
                    vec![self.is_nan(&left, span)?, self.is_nan(&right, span)?],
                    span,
                );
                Ok(junction(
                    false,
                    vec![compare(Comparison::Equal, [left, right], span), both],
                    span,
                ))
            }
            _ => Ok(compare(Comparison::Equal, [left, right], span)),
        }
    }
}

/// A formula, and on which side of it lies the real constant that it was rounded from.
pub type Operand = (Formula, std::cmp::Ordering);
