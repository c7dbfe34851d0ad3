//! Sets, in the normal form of [`Subset`]: each range inside a term becomes a variable of it.

use invar_ir::{Comparison, Quantifier, Span};

use super::comparisons::compare;
use super::{Logician, Typed, at, implies, junction, number, truth, unsupported};
use crate::logic::{Formula, FormulaKind, Range, Set, Sort, Subset};
use crate::syntax::acsl::ast::{Expr, ExprKind, Variable};

impl Logician<'_, '_, '_> {
    pub(super) fn set(&mut self, expr: &Expr) -> Typed<Set> {
        let parts = match &expr.kind {
            ExprKind::Set(parts) => &parts[..],
            ExprKind::Name { name, arguments, .. }
                if matches!(&*name.text, "\\union" | "\\empty" | "\\nothing") =>
            {
                arguments.as_deref().unwrap_or_default()
            }
            _ => return Ok(vec![self.subset(expr)?]),
        };
        let mut set = Vec::new();
        for part in parts {
            set.extend(self.set(part)?);
        }
        Ok(set)
    }

    fn subset(&mut self, expr: &Expr) -> Typed<Subset> {
        let empty = Subset { ranges: Vec::new(), condition: None, element: number(0, expr.span) };
        let outer = self.open_set.replace((empty, self.current));
        let element = self.term(expr)?;
        let (subset, _) =
            std::mem::replace(&mut self.open_set, outer).expect("a term leaves the set open");
        Ok(Subset { element, ..subset })
    }

    /// A set inside the element of another, as the member that the open set's variables choose.
    pub(super) fn any_of(&mut self, expr: &Expr) -> Typed {
        if self.open_set.is_none() {
            return unsupported("sets as values");
        }
        let span = expr.span;
        match &expr.kind {
            ExprKind::Range(bounds) => {
                let mut bound =
                    |side: usize| bounds[side].as_ref().map(|it| self.integer_term(it)).transpose();
                let bounds = [bound(0)?, bound(1)?];
                let (binder, member) = self.fresh("k", Sort::Integer, span);
                let [low, high] = bounds.map(|bound| bound.map(|bound| self.in_own_state(bound)));
                self.open(Some(Range { binder, low, high }), None);
                Ok(member)
            }
            ExprKind::Comprehension { element, variables, condition } => {
                let outer = self.variables.len();
                for Variable { name, ty } in variables {
                    if self.sort_of(ty)? != Sort::Integer {
                        return unsupported("comprehensions over anything but `integer`");
                    }
                    let binder = self.bind(&name.text, Sort::Integer, name.span);
                    self.open(Some(Range { binder, low: None, high: None }), None);
                }
                let condition = condition.as_ref().map(|it| self.predicate(it)).transpose()?;
                self.open(None, condition);
                let element = self.term(element)?;
                self.variables.truncate(outer);
                Ok(element)
            }
            _ => {
                let (set, (binder, member)) =
                    (self.set(expr)?, self.fresh("k", Sort::Integer, span));
                if set.iter().any(|subset| !self.is_integral(subset.element.sort)) {
                    return unsupported("unions of pointers inside a term");
                }
                let condition = self.membership(&member, set, span)?;
                self.open(Some(Range { binder, low: None, high: None }), Some(condition));
                Ok(member)
            }
        }
    }

    /// A formula that leaves the `\at`s of the element must take their label along.
    fn in_own_state(&self, formula: Formula) -> Formula {
        match (self.current, &self.open_set) {
            (Some(label), Some((_, outer))) if *outer != self.current => at(label, formula),
            _ => formula,
        }
    }

    fn open(&mut self, range: Option<Range>, condition: Option<Formula>) {
        let condition = condition.map(|it| self.in_own_state(it));
        let Some((subset, _)) = &mut self.open_set else { return };
        subset.ranges.extend(range);
        let all: Vec<_> = subset.condition.take().into_iter().chain(condition).collect();
        subset.condition =
            all.first().map(|first| first.span).map(|span| junction(true, all, span));
    }

    /// That a value is within the bounds of a range.
    fn within(
        &mut self,
        value: &Formula,
        range: Range,
        span: Span,
        all: &mut Vec<Formula>,
    ) -> Typed<()> {
        if let Some(low) = range.low {
            all.push(compare(Comparison::LessOrEqual, [low, self.copy(value)?], span));
        }
        if let Some(high) = range.high {
            all.push(compare(Comparison::LessOrEqual, [self.copy(value)?, high], span));
        }
        Ok(())
    }

    /// That a claim about the element holds for all members of a subset, or for some.
    fn over(
        &mut self,
        quantifier: Quantifier,
        ranges: Vec<Range>,
        condition: Option<Formula>,
        claim: Formula,
    ) -> Typed {
        let (span, mut binders, mut guards) = (claim.span, Vec::new(), Vec::new());
        for range in ranges {
            binders.push(range.binder);
            let variable = Formula::new(FormulaKind::Bound(range.binder), Sort::Integer, span);
            self.within(&variable, range, span, &mut guards)?;
        }
        guards.extend(condition);
        let body = match quantifier {
            Quantifier::ForAll => implies(junction(true, guards, span), claim),
            Quantifier::Exists => junction(true, guards.into_iter().chain([claim]).collect(), span),
        };
        Ok(if binders.is_empty() {
            body
        } else {
            truth(FormulaKind::Quantified(quantifier, binders, body.into()), span)
        })
    }

    pub(super) fn membership(&mut self, value: &Formula, set: Set, span: Span) -> Typed {
        let mut cases = Vec::new();
        for Subset { mut ranges, condition, element } in set {
            let value = self.copy(value)?;
            cases.push(match (&ranges[..], &element.kind) {
                ([range], &FormulaKind::Bound(binder))
                    if binder == range.binder && condition.is_none() =>
                {
                    let (value, mut bounds) = (self.integer(value)?, Vec::new());
                    self.within(&value, ranges.remove(0), span, &mut bounds)?;
                    junction(true, bounds, span)
                }
                _ => {
                    let claim = self.equal([value, element], 0, span)?;
                    self.over(Quantifier::Exists, ranges, condition, claim)?
                }
            });
        }
        Ok(junction(false, cases, span))
    }

    pub(super) fn inclusion(&mut self, smaller: &Expr, larger: &Expr, span: Span) -> Typed {
        let (mut all, larger) = (Vec::new(), self.set(larger)?);
        for Subset { ranges, condition, element } in self.set(smaller)? {
            let claim = self.membership(&element, larger.clone(), span)?;
            let claim = self.copy(&claim)?;
            all.push(self.over(Quantifier::ForAll, ranges, condition, claim)?);
        }
        Ok(junction(true, all, span))
    }

    pub(super) fn pointers(&mut self, expr: &Expr) -> Typed<Set> {
        let mut set = self.set(expr)?;
        for subset in &mut set {
            subset.element =
                self.decayed(std::mem::replace(&mut subset.element, number(0, expr.span)))?;
            match self.pointee(subset.element.sort) {
                Some(target)
                    if !self.types().is_complete(target) && !self.types().is_void(target) =>
                {
                    return unsupported("the validity of pointers to types that are not defined");
                }
                Some(_) => self.require_stride(&subset.element)?,
                None if subset.ranges.is_empty() => {
                    return self.misuse(&subset.element, "a pointer");
                }
                None => {
                    let help = "write `a + (0 .. n-1)` for the pointers to the elements";
                    return self.fail_with(
                        expr.span,
                        "these are values, but pointers are needed here",
                        help,
                    );
                }
            }
        }
        Ok(set)
    }
}
