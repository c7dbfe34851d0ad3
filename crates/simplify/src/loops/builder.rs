//! Writes the statements that do many rounds of a loop at once, and the invariant that bears them out.

use invar_base::Int;
use invar_base::int_ops::Abs;
use invar_ir::*;
use invar_transform::map_operands;

use super::linear::{Linear, width};
use super::round::{Limit, Motion, Round};
use crate::fold::{Folder, Known};
use crate::work::contains;

/// Guesses relate no more variables.
const MOST_RELATED: usize = 4;

/// A type in which all that is exact can be computed.
pub fn wide_type(round: &Round, limits: &[Limit]) -> Option<Scalar> {
    let Program { exprs, data_model, .. } = &*round.folder.program;
    let exact = round.motions.iter().filter(|it| it.step.bits.is_none());
    let (mut largest, mut steepest) = (Int::ZERO, Int::ZERO);
    let moving = exact.map(|it| (Linear::atom(it.atom), &it.step.constant));
    for (sum, slope) in limits.iter().map(|it| (it.slack.clone(), &it.slope)).chain(moving) {
        let Some(magnitude) = sum.magnitude(exprs) else { return Some(Scalar::INTEGER) };
        (largest, steepest) = (largest.max(magnitude), steepest.max(slope.clone().abs()));
    }
    let most = (largest + 2) * (steepest + 2);
    // A compiler for 32 bits has no type of 128.
    let types = [64, 16 * data_model.pointer_bytes()].map(Scalar::signed);
    types.into_iter().find(|&ty| arithmetic::fits(ty, &most))
}

pub struct Builder<'r, 'f, 'a> {
    pub round: &'r mut Round<'f, 'a>,
    pub wide: Scalar,
    /// What the variable of each motion is when the loop is entered, where that is known.
    pub entries: Vec<Option<ExprId>>,
}

impl Builder<'_, '_, '_> {
    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let ty = self.round.folder.program.exprs[left].ty;
        self.round.folder.make(ty, ExprKind::Binary(op, left, right))
    }

    fn build(&mut self, sum: &Linear, ty: Scalar) -> ExprId {
        sum.build(self.round.folder, ty)
    }

    fn convert(&mut self, value: ExprId, ty: Scalar) -> ExprId {
        self.round.folder.make(ty, ExprKind::Convert(value))
    }

    fn equal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.round.folder.make(Scalar::BOOL, ExprKind::Compare(Comparison::Equal, left, right))
    }

    /// The value of an expression when the loop is entered, if that is a constant.
    fn on_entry(&mut self, id: ExprId) -> Option<Int> {
        let Round { folder: Folder { program, survey, .. }, motions, .. } = self.round;
        let known = &mut |_: &Program, place| {
            let index = motions.iter().position(|it| place == Place::Variable(it.variable));
            Known { value: index.and_then(|index| self.entries[index]), is_written: true }
        };
        let value = Folder { program, survey, known }.fold(id);
        program.exprs.as_int(value).cloned()
    }

    /// For how many rounds a limit with a negative slope holds, if it holds in the first.
    fn count(&mut self, limit: &Limit) -> ExprId {
        let rounded = self.build(&limit.one_round_earlier(), self.wide);
        let divisor = self.build(&Linear::constant(-&limit.slope), self.wide);
        self.binary(BinaryOp::Divide, rounded, divisor)
    }

    /// The condition that a limit holds in the first `rounds` rounds, of which there is at least one.
    fn lasts(&mut self, limit: &Limit, rounds: ExprId) -> ExprId {
        let slope = limit.slope.clone().min(Int::ZERO);
        let last = limit.slack.clone().plus(slope, &Linear::atom(rounds).offset(-1));
        last.is_natural(self.round.folder, self.wide)
    }

    /// What a variable is after some rounds, in a type that tells it, if it is `start` before them.
    fn advanced(&mut self, index: usize, start: ExprId, rounds: &Linear) -> Option<ExprId> {
        let step = self.round.motions[index].step.clone();
        let variable_type = self.round.folder.program.exprs[start].ty;
        let is_exact = step.bits.is_none() && step.as_constant().is_some();
        let ty = width(variable_type).filter(|_| !is_exact).map_or(self.wide, Scalar::unsigned);
        if let Some(step) = step.as_constant() {
            let sum = Linear::atom(start).plus(step.clone(), rounds);
            // The result of rounds that pass their guards fits, so one addition needs no room.
            let is_one_step = is_exact
                && rounds.terms.is_empty()
                && arithmetic::fits(variable_type, &sum.constant.clone().abs());
            let is_signed = matches!(variable_type, Scalar::Int { signed: true, .. });
            return Some(
                self.build(&sum, if is_one_step && is_signed { variable_type } else { ty }),
            );
        }
        // A step that grows by `g` a round adds `g * k * (k - 1) / 2` in `k` rounds.

        let growth = self.round.growth(&step).filter(|growth| growth.determines(variable_type))?;
        let (count, two) =
            (self.build(rounds, self.wide), self.build(&Linear::constant(2), self.wide));
        let (factor, step) = (self.convert(count, ty), self.build(&step, ty));
        let mut sum = Linear::atom(start)
            .plus(1, &Linear::atom(self.binary(BinaryOp::Multiply, factor, step)));
        if !growth.constant.is_zero() {
            let half = self.binary(BinaryOp::Divide, count, two);
            let odd = Linear::atom(self.binary(BinaryOp::Remainder, count, two)).plus(1, rounds);
            let (half, odd) = (self.convert(half, ty), self.build(&odd.offset(-1), ty));
            sum = sum
                .plus(growth.constant, &Linear::atom(self.binary(BinaryOp::Multiply, half, odd)));
        }
        Some(self.build(&sum, ty))
    }

    /// The statements that do all the rounds that run to their end, of which the first limit allows
    /// at least one. Also says whether it is that limit's way out that is then taken.
    pub fn skip(&mut self, limits: &[Limit], counter: VarId) -> Option<(Vec<Statement>, bool)> {
        let (first, others) = limits.split_first()?;
        let rounds = self.round.folder.make(self.wide, ExprKind::Var(counter));
        let count = self.count(first);
        let mut statements = vec![Statement::Assign(counter, count)];
        let outcome = |limit: &Limit| match limit.guard {
            Some(Statement::Check { check, .. }) => Some(Some(check)),
            _ => limit.guard.as_ref().map(|_| None),
        };
        // Where all guards end an execution alike, it does not matter which is the first to fail.
        let is_plain = first.guard.is_none()
            && others
                .iter()
                .all(|limit| limit.guard.is_some() && outcome(limit) == outcome(&others[0]));
        for limit in others {
            let lasts = self.lasts(limit, rounds);
            if let Some(mut guard) = limit.guard.clone().filter(|_| is_plain) {
                map_operands(&mut guard, &mut |_| lasts);
                statements.push(guard);
                continue;
            }
            let mut fewer = self.build(&Linear::default(), self.wide);
            if limit.slope < Int::ZERO {
                let starts = limit.slack.is_natural(self.round.folder, self.wide);
                let kind = ExprKind::Select(starts, self.count(limit), fewer);
                fewer = self.round.folder.make(self.wide, kind);
            }
            let least = self.round.folder.make(self.wide, ExprKind::Select(lasts, rounds, fewer));
            statements.push(Statement::Assign(counter, least));
        }
        let fixed = self.on_entry(count).filter(|_| is_plain).map(Linear::constant);
        // A step may read a variable whose own step is a constant, so those come last.
        for is_constant in [false, true] {
            for index in 0..self.round.motions.len() {
                let Motion { variable, atom, ref step } = self.round.motions[index];
                if step.as_constant().is_some() != is_constant {
                    continue;
                }
                // The counter of `while (i < n) i++` is plainly `n` in the end.
                let is_own =
                    |term: &(ExprId, Int)| term.0 == atom || !self.round.is_changing(term.0);
                let is_direct = is_plain
                    && is_constant
                    && first.slope == Int::NEG_ONE
                    && first.slack.terms.iter().all(is_own)
                    && first.slack.terms.iter().any(|term| term.0 == atom);
                let count =
                    if is_direct { first.slack.clone().offset(1) } else { Linear::atom(rounds) };
                let (value, ty) = (
                    self.advanced(index, atom, fixed.as_ref().unwrap_or(&count))?,
                    self.round.folder.program.exprs[atom].ty,
                );
                statements.push(Statement::Assign(variable, self.convert(value, ty)));
            }
        }
        Some((statements, is_plain))
    }

    /// What may be invariants, whatever the variables are when the loop is entered: that the last
    /// round was within the limits, the sign of each variable, and the order of each two.
    pub fn guesses(&mut self, limits: &[Limit]) -> Vec<ExprId> {
        let mut sums: Vec<Linear> = limits.iter().map(Limit::one_round_earlier).collect();
        let steady = self
            .round
            .motions
            .iter()
            .filter_map(|it| Some((Linear::atom(it.atom), it.step.as_constant()?)));
        let steady: Vec<_> = steady.take(MOST_RELATED).collect();
        for (index, (own, step)) in steady.iter().enumerate() {
            let balance = |(other, pace): &(Linear, &Int)| {
                Linear::default().plus((*pace).clone(), own).plus(-*step, other)
            };
            for sum in steady[..index].iter().map(balance).chain([own.clone()]) {
                sums.extend([Linear::default().plus(-1, &sum), sum]);
            }
        }
        sums.iter().map(|sum| sum.is_natural(self.round.folder, self.wide)).collect()
    }

    /// An invariant of the loop as it was, as far as its variables are known when it is entered.
    pub fn invariant(&mut self, limits: &[Limit]) -> Option<Vec<ExprId>> {
        let starts = &self.entries.clone();
        let is_counter = |(motion, start): (&Motion, &Option<ExprId>)| {
            start.is_some()
                && motion.step.as_constant().is_some_and(|step| !step.is_zero())
                && limits[0].slack.terms.iter().any(|term| {
                    contains(&self.round.folder.program.exprs, term.0, &|it| {
                        it.kind == ExprKind::Var(motion.variable)
                    })
                })
        };
        let counter = self.round.motions.iter().zip(starts).position(is_counter)?;
        let (atom, step) =
            (self.round.motions[counter].atom, self.round.motions[counter].step.constant.clone());
        let sign = if step < Int::ZERO { -1 } else { 1 };
        let mut rounds = Linear::default()
            .plus(sign, &Linear::atom(atom).plus(-1, &Linear::atom(starts[counter]?)));
        let mut facts = vec![rounds.is_natural(self.round.folder, self.wide)];
        if !step.clone().abs().is_one() {
            let (distance, step) = (
                self.build(&rounds, self.wide),
                self.build(&Linear::constant(step.abs()), self.wide),
            );
            rounds = Linear::atom(self.binary(BinaryOp::Divide, distance, step));
        }
        let is_first = self.equal(atom, starts[counter]?);
        for limit in limits {
            let has_held = limit.one_round_earlier().is_natural(self.round.folder, self.wide);
            facts.push(self.binary(BinaryOp::Or, is_first, has_held));
        }
        for (index, start) in starts.iter().enumerate() {
            if let Some(value) = start.and_then(|start| self.advanced(index, start, &rounds)) {
                let ty = self.round.folder.program.exprs[value].ty;
                let own = self.convert(self.round.motions[index].atom, ty);
                facts.push(self.equal(own, value));
            }
        }
        Some(facts)
    }
}
