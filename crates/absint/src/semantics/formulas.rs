//! Quantifiers. Any other formula has any value.
//!
//! That something holds for *some* value is assumed by giving the variable a dimension for a while.
//! So `\forall` is proved as any check is, by assuming that it is false. That something holds for
//! *each* value in a range becomes facts about a segment, and is tried at a few likely witnesses,
//! which is how `\exists` is proved.

use invar_domains::{Feasible, Interval, Numeric, Term, Truth};
use invar_ir::{BinaryOp, BoundId, ExprId, ExprKind, Label, Logic, Quantifier, Scalar, UnaryOp};

use super::arrays::Reading;
use super::guards::{Connective, connective, oriented};
use super::{Context, Evaluated};
use crate::memory::{Value, keys};
use crate::notes::Reads;
use crate::segments::{Atom, Claim, Clause, Polynomial};
use crate::state::State;

/// How many clauses one formula may turn into.
const MOST_CLAUSES: usize = 8;
const MOST_WITNESSES: usize = 6;

/// A condition, and the outcome that it has.
type Part = (ExprId, bool);

/// The body of a quantifier with an outcome, if that says something of each value.
fn universal(cx: &Context, (condition, outcome): Part) -> Option<(BoundId, Part)> {
    let ExprKind::Logic(Logic::Quantified(quantifier, variable, body)) = cx.expr(condition).kind
    else {
        return None;
    };
    ((quantifier == Quantifier::ForAll) == outcome).then_some((variable, (body, outcome)))
}

/// The parts of which at least one holds, or with `all`, of which each does.
fn parts_of(cx: &Context, whole: Part, all: bool) -> Vec<Part> {
    let (mut pending, mut parts) = (vec![whole], Vec::new());
    while let Some(part @ (condition, outcome)) = pending.pop() {
        match (connective(cx, condition, outcome), &cx.expr(condition).kind) {
            (Some(Connective { needs_both, parts: [a, b] }), _) if needs_both == all => {
                pending.extend([b, a])
            }
            (_, &ExprKind::Unary(UnaryOp::Not, operand)) => pending.push((operand, !outcome)),
            _ => parts.push(part),
        }
    }
    parts
}

impl<N: Numeric> State<N> {
    pub(super) fn evaluate_formula(&self, cx: &Context, expr: ExprId, formula: Logic) -> Evaluated {
        let ty = cx.expr(expr).ty;
        match formula {
            Logic::Bound(variable)
                if ty.is_integer() && cx.quantified.borrow().contains(&variable) =>
            {
                Evaluated::Int(self.term_of(keys::bound(variable), Interval::of_type(ty)))
            }
            Logic::At(label, operand)
                if label == Label::Here || !cx.structure.reads[operand].overlaps(Reads::MEMORY) =>
            {
                self.evaluate(cx, operand)
            }
            Logic::Quantified(..) => {
                let may_fail = self.clone().assume_formula(cx, expr, false).is_ok();
                Evaluated::Int(Interval::from(Truth::of_outcomes(true, may_fail)).into())
            }
            _ => Value::all(ty).into(),
        }
    }

    /// Whether an operation in a formula, which no check guards, may have no defined result.
    pub(super) fn may_be_undefined(&self, cx: &Context, operation: ExprId) -> bool {
        let ExprKind::Binary(op, _, right) = cx.expr(operation).kind else { return true };
        let (range, ty) = (self.integer(cx, right).range, cx.expr(operation).ty);
        match (op, ty) {
            (BinaryOp::Divide | BinaryOp::Remainder, _) => range.contains(0),
            (_, Scalar::Int { bits, .. }) => range.low() < 0 || range.high() >= bits.into(),
            _ => range.low() < 0,
        }
    }

    pub(super) fn assume_formula(
        &mut self,
        cx: &Context,
        condition: ExprId,
        outcome: bool,
    ) -> Feasible {
        match cx.expr(condition).kind {
            ExprKind::Logic(Logic::At(Label::Here, operand)) => self.assume(cx, operand, outcome),
            ExprKind::Logic(Logic::Quantified(_, variable, body))
                if !cx.quantified.borrow().contains(&variable) && cx.take_detour() =>
            {
                let open = cx.quantified.borrow().len();
                cx.quantified.borrow_mut().push(variable);
                let assumed = match universal(cx, (condition, outcome)) {
                    Some((_, body)) => self.assume_each(cx, variable, body),
                    None => self.assume_at(cx, variable, None, (body, outcome)),
                };
                cx.quantified.borrow_mut().truncate(open);
                assumed
            }
            _ => Ok(()),
        }
    }

    /// Assumes a body at one value of its variable, or else at some value.
    fn assume_at(
        &mut self,
        cx: &Context,
        variable: BoundId,
        value: Option<Term>,
        body: Part,
    ) -> Feasible {
        let (dimension, notes) = (keys::bound(variable), self.notes.clone());
        let ty = cx.program.theory.bound[variable].ty;
        match value {
            Some(value) if value.range.fits(ty) => self.set(dimension, &Evaluated::Int(value)),
            Some(_) => return Ok(()),
            None => {}
        }
        self.assume(cx, body.0, body.1)?;
        self.clear(dimension);
        // The new ones may speak of the variable.
        self.notes = notes;
        Ok(())
    }

    fn assume_each(&mut self, cx: &Context, variable: BoundId, body: Part) -> Feasible {
        let mut reading = Reading::default();
        let claim = self.claim(cx, variable, body, &mut reading);
        let Some((claim, prover)) = claim.zip(self.prover()) else { return Ok(()) };
        // Only a failed check has an `\exists` that is false.
        let witnesses =
            if body.1 { Vec::new() } else { prover.operations().witnesses(&claim, &reading.sites) };
        let tables = prover.operations().assume_each(&claim, &reading.sites);
        for witness in witnesses.into_iter().take(MOST_WITNESSES) {
            self.clone().assume_at(cx, variable, Some(witness), body)?;
        }
        self.arrays.set(tables);
        Ok(())
    }

    /// What a body says of each value in the range that it sets. A second quantified variable is
    /// taken to be the successor of the first, which is all that sortedness needs.
    fn claim(
        &self,
        cx: &Context,
        variable: BoundId,
        body: Part,
        reading: &mut Reading,
    ) -> Option<Claim> {
        let (dimension, ty) = (keys::bound(variable), cx.program.theory.bound[variable].ty);
        let own = Atom::Scalar(dimension);
        let mut inside = (self.arrays.has_segments() && ty.is_integer()).then(|| self.clone())?;
        let (mut ends, mut others, mut successor) = ([None, None], Vec::new(), None);
        let mut pending: Vec<Part> = parts_of(cx, body, false).into_iter().rev().collect();
        let unify = |clause: Clause, successor: &Option<Atom>| match successor {
            Some(next) => clause.replace(next, &Polynomial::from(own.clone()).shifted(1)),
            None => Some(clause),
        };
        while let Some(part @ (condition, outcome)) = pending.pop() {
            if let Some((next, body)) = universal(cx, part)
                && successor.is_none()
                && cx.program.theory.bound[next].ty == ty
                && matches!(ty, Scalar::Unbounded { .. })
                && !cx.quantified.borrow().contains(&next)
            {
                cx.quantified.borrow_mut().push(next);
                let value = inside.term_of(dimension, Interval::ALL).plus(&Term::constant(1));
                inside.set(keys::bound(next), &Evaluated::Int(value));
                successor = Some(Atom::Scalar(keys::bound(next)));
                pending.extend(parts_of(cx, body, false).into_iter().rev());
                continue;
            }
            let limit = inside.comparison(cx, (condition, !outcome), &mut Reading::default());
            let end = limit.and_then(|it| unify(it, &successor)?.as_unit()?.limit_on(&own));
            match end {
                Some((side, end)) if ends[side].is_none() => {
                    ends[side] = Some(end);
                    inside.assume(cx, condition, !outcome).ok()?;
                }
                _ if inside.clone().assume(cx, condition, outcome).is_err() => {}
                _ => others.push(part),
            }
        }
        let all = Interval::of_type(ty);
        let [start, end] = ends;
        let (start, end) = (start.or_else(|| (all.low() == 0).then(|| 0.into()))?, end?);
        let prover = self.prover()?;
        if prover.operations().quick_bound(&start, &[])?.low() < all.low()
            || prover.operations().quick_bound(&end.shifted(-1), &[])?.high() > all.high()
        {
            return None;
        }
        let mut written = Vec::new();
        if let [only] = others[..] {
            for (condition, _) in parts_of(cx, only, true).into_iter().filter(|part| part.1) {
                if let ExprKind::Loadable(address, access) = cx.expr(condition).kind
                    && let Some(site) =
                        inside.site(cx, address, &inside.address(cx, address), access)
                {
                    written.push(site.location.clone());
                    reading.add_site(site);
                }
            }
        }
        let facts = inside
            .disjunction(cx, &others, reading)
            .into_iter()
            .filter_map(|it| unify(it, &successor));
        let facts = facts.collect();
        Some(Claim { variable: own, start, end, facts, written })
    }

    /// A comparison of integers as a clause that says the same.
    fn comparison(
        &self,
        cx: &Context,
        (condition, outcome): Part,
        reading: &mut Reading,
    ) -> Option<Clause> {
        let ExprKind::Compare(comparison, left, right) = cx.expr(condition).kind else {
            return None;
        };
        let (comparison, left, right) = oriented(comparison, left, right, outcome);
        let mut side =
            |expr| cx.expr(expr).ty.is_integer().then(|| self.symbolic(cx, expr, reading));
        let difference = side(left)?.minus(&side(right)?);
        Clause::comparing(
            &self.prover()?.operations().polynomial(&difference, &reading.sites),
            comparison,
        )
    }

    /// Clauses that hold if one of some parts does.
    fn disjunction(&self, cx: &Context, parts: &[Part], reading: &mut Reading) -> Vec<Clause> {
        let mut clauses = vec![Clause::FALSE];
        for &part in parts {
            let mut own = Vec::new();
            for conjunct in parts_of(cx, part, true) {
                match parts_of(cx, conjunct, false)[..] {
                    [only] => own.extend(self.comparison(cx, only, reading)),
                    ref several if cx.take_detour() => {
                        own.extend(self.disjunction(cx, several, reading))
                    }
                    _ => {}
                }
            }
            let products =
                clauses.iter().flat_map(|clause| own.iter().filter_map(|it| clause.or(it)));
            clauses = products.take(MOST_CLAUSES).collect();
        }
        clauses
    }
}
