//! Checks each write against the frames of its own function and loops.
//!
//! A block that was made since a frame's start is exempt from it. That is asked of a `Mark`, and
//! only where the function or its callees make blocks at all.

use invar_ir::{
    CheckId, CheckKind, Comparison, Duty, ExprId, ExprKind, Failure, Label, MarkId, PointerFact,
    Scalar, Span, Statement,
};

use super::frames::{Limit, Target};
use super::ranges::{Bytes, MOST_JOINED};
use super::{CallNote, WriteNote};
use crate::lower::Lowerer;
use crate::lower::logic::Scene;
use crate::lower::logic::sets::Cells;

impl Target {
    /// The same write, for a condition that need not be exact: it must lie in one range.
    pub(super) fn as_one(self) -> Self {
        match self {
            Self::Bytes(bytes) => Self::Bytes(Bytes { is_scalar: true, ..bytes }),
            variable => variable,
        }
    }
}

impl Lowerer<'_, '_> {
    /// Whether a write goes to a block that was made since a mark.
    pub(super) fn is_fresh(&mut self, bytes: Bytes, mark: MarkId) -> ExprId {
        let base = self.shielded(self.build.base(bytes.address));
        let was_live = match self.build.exprs[base].kind {
            ExprKind::Object(_) => self.build.truth(true),
            _ => self.build.points(PointerFact::NotDangling, base),
        };
        let was_live = self.labelled(Label::Mark(mark), was_live);
        self.build.not(was_live)
    }

    fn is_fresh_for(&mut self, limit: usize, bytes: Bytes) -> ExprId {
        if self.place_written(Target::Bytes(bytes)).is_some() {
            return self.build.truth(false);
        }
        let Limit { start, mark, locals, .. } = &mut self.frame.ledger.limits[limit];
        let mark = *mark.get_or_insert_with(|| {
            let mark = self
                .program
                .theory
                .marks
                .push(if locals.is_empty() { "Pre" } else { "LoopEntry" }.into());
            self.frame.nodes[*start].statements.push(Statement::Mark(mark));
            mark
        });
        self.is_fresh(bytes, mark)
    }

    /// Whether one of the function's own frames allows a write now.
    fn limit_allows(&mut self, position: usize, target: Target, makes_blocks: bool) -> ExprId {
        let Limit { guard, variables, cells, locals, .. } = &self.frame.ledger.limits[position];
        if self.place_written(target).is_some_and(|it| self.is_local(it) && !locals.contains(&it)) {
            return self.build.truth(true);
        }
        let mut ways = vec![self.build.not(*guard)];
        match target {
            Target::Variable(variable) => {
                ways.push(self.build.truth(variables.contains(&variable)))
            }
            Target::Bytes(bytes) => {
                let is_allowed = self.allows(&cells.clone(), bytes);
                let is_sure = self.build.as_truth(is_allowed) == Some(true);
                ways.push(is_allowed);
                ways.extend((makes_blocks && !is_sure).then(|| self.is_fresh_for(position, bytes)));
            }
        }
        self.any_of(&ways)
    }

    /// The check of a write, and what its failure starts with.
    pub(super) fn write_check(
        &mut self,
        span: Span,
        duty: Duty,
        allower: &str,
    ) -> (CheckId, String) {
        let text = self.excerpt(span);
        let subject = match &self.frame.site {
            Some(site) => format!("what `{}` writes", site.name),
            None if text.ends_with(')') && !text.starts_with('*') => {
                format!("what `{text}` writes")
            }
            None => format!("`{text}`"),
        };
        let claim = format!("{subject} is in {allower}");
        let check = self.numbered_check(CheckKind::Assigns, span.into(), duty as u32, claim);
        self.program.checks[check].duty = duty;
        (check, subject)
    }

    pub(super) fn emit_write_check(
        &mut self,
        check: CheckId,
        holds: ExprId,
        shown: Target,
        message: String,
    ) {
        let (holds, index) = (self.as_operand(holds), self.index_written(shown));
        let failure = match index.filter(|_| self.frame.site.is_none()) {
            Some(condition) => Failure::Clause { message, condition },
            None => Failure::Plain(message),
        };
        let failure = self.program.failures.push(failure);
        self.emit(Statement::Check { check, holds, failure });
    }

    fn index_written(&self, target: Target) -> Option<ExprId> {
        let Target::Bytes(bytes) = target else { return None };
        match self.build.exprs[self.build.constant_offset(bytes.address).0].kind {
            ExprKind::Element { index, .. } => Some(index),
            _ => None,
        }
    }

    pub(super) fn check_own_limit(
        &mut self,
        write: &WriteNote,
        position: usize,
        makes_blocks: bool,
    ) {
        let target = self.as_judged(write.target, position);
        let write = &WriteNote { target, active: write.active.clone(), ..*write };
        let mut holds = self.limit_allows(position, write.target, makes_blocks);
        let Limit { name, moving, cells, .. } = &self.frame.ledger.limits[position];
        let (name, moving, ranges) = (name.clone(), moving.clone(), cells.len());
        let allower =
            if write.active.len() == 1 { &name } else { "the `assigns` clauses that apply" };
        let (check, subject) = self.write_check(write.span, Duty::Plain, allower);
        let message = format!("{subject} is not in {name}");
        let Target::Bytes(bytes) = write.target else {
            return self.emit_write_check(check, holds, write.target, message);
        };
        match (moving, bytes.length) {
            (Some(moving), Some(length))
                if moving.is_straight && write.head == Some(moving.head) =>
            {
                // The write is remembered, and judged at the end of the round.
                let ty = self.build.ty(length);
                let (address, left) = (self.temporary(Scalar::Pointer), self.temporary(ty));
                let (null, none, is_allowed) =
                    (self.no_value(), self.build.zero(ty), self.as_plain(holds));
                let reset = [Statement::Assign(address, null), Statement::Assign(left, none)];
                self.frame.nodes[moving.holes[0]].statements.extend(reset);
                let open = self.build.select(is_allowed, none, length);
                self.emit(Statement::Assign(address, bytes.address));
                self.emit(Statement::Assign(left, open));
                let (address, length) = (self.read_variable(address), self.read_variable(left));
                let is_void = self.build.compare(Comparison::Equal, length, none);
                let pending = Bytes { address, length: Some(length), is_void, ..bytes };
                self.fill(moving.holes[1], &mut |this| {
                    let holds = this.allows(&moving.later, pending);
                    let message = format!("{message} at the end of the round");
                    this.emit_write_check(check, holds, Target::Bytes(pending), message);
                });
                holds = self.build.truth(true);
            }
            (Some(_), _) => return self.check_softly(check, holds),
            _ if !bytes.is_scalar && !self.can_join(position, ranges) => {
                return self.check_softly(check, holds);
            }
            _ => {}
        }
        self.emit_write_check(check, holds, write.target, message);
    }

    /// A scalar that is wider than the elements of a frame may lie in several of its ranges.
    fn as_judged(&self, target: Target, limit: usize) -> Target {
        let Target::Bytes(bytes) = target else { return target };
        let cells = &self.frame.ledger.limits[limit].cells;
        let length = bytes.length.and_then(|length| self.build.as_int(length));
        let is_narrower = |cells: &&Cells| {
            Some(&cells.extent.stride.into()) < length
                && self.build.base(cells.extent.base) == self.build.base(bytes.address)
        };
        let may_spread = cells.iter().filter(is_narrower).count() > 1;
        Target::Bytes(Bytes { is_scalar: bytes.is_scalar && !may_spread, ..bytes })
    }

    /// Whether a write that goes through several of a frame's ranges is recognised.
    fn can_join(&self, limit: usize, ranges: usize) -> bool {
        ranges <= MOST_JOINED && self.is_handed_whole(&self.frame.ledger.limits[limit])
    }

    /// The writes that stand for all of a frame. `None` is one that cannot be said.
    pub(super) fn targets_of(&mut self, limit: &Limit) -> Vec<Option<Target>> {
        let variables = limit.variables.iter().map(|&it| Some(Target::Variable(it)));
        let bytes = limit.cells.iter().map(|cells| self.bytes_in(cells).map(Target::Bytes));
        variables.chain(bytes).collect()
    }

    /// Checks that a callee's own frame lies in one that is not handed down to it.
    pub(super) fn check_inclusion(&mut self, call: &CallNote, limit: usize, makes_blocks: bool) {
        let name = &self.frame.ledger.limits[limit].name;
        let claim = format!("the `assigns` clause of `{}` lies in {name}", self.excerpt(call.span));
        let check = self.numbered_check(CheckKind::Assigns, call.span.into(), u32::MAX - 1, claim);
        let limits = call.called.iter().flat_map(|(routine, arguments)| {
            self.limits_of(*routine, &Scene::of_call(arguments.iter().copied()))
        });
        let limits: Vec<Limit> = limits.filter_map(|(_, limit)| limit.ok()).collect();
        let mut ways = vec![self.build.not(self.frame.ledger.limits[limit].guard)];
        for inner in limits {
            let mut all = inner.guard;
            for target in self.targets_of(&inner) {
                let holds = match target {
                    Some(target) => self.limit_allows(limit, target.as_one(), makes_blocks),
                    None => self.build.truth(false),
                };
                let both = self.build.and(all, holds);
                all = self.as_plain(both);
            }
            ways.push(all);
        }
        let holds = self.any_of(&ways);
        self.check_softly(check, holds);
    }
}
