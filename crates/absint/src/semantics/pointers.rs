//! Comparing and subtracting pointers, and converting them to and from integers.
//!
//! An integer carries no base here. Where it can be traced to the pointer that it came from, that
//! pointer is used again. Any other that is not 0 may point into any block.

use invar_domains::{Feasible, Infeasible, Interval, Lattice, Numeric, Strided, Term, Truth};
use invar_ir::{BinaryOp, Comparison, ExprId, ExprKind, Scalar};

use super::{Address, Context};
use crate::memory::{Base, Pointer, Value, keys};
use crate::state::State;

/// An operand of a comparison: the expression of pointer type, unless it is the integer 0.
pub(super) type Side = (Option<ExprId>, Address);

/// Whether two pointers are equal.
fn equality(cx: &Context, a: (Base, Strided), b: (Base, Strided)) -> Truth {
    let (from_a, from_b) = (a.1.range(), b.1.range());
    let is_null = |target| target == (Base::Null, Strided::ZERO);
    match (a.0.is_absolute(), b.0.is_absolute()) {
        (true, true) if from_a == from_b && from_a.as_point().is_some() => Truth::True,
        (true, true) => {
            let ty = cx.address_type();
            Truth::of_outcomes(from_a.wrap(ty).meet(from_b.wrap(ty)).is_some(), true)
        }
        (true, false) | (false, true) => Truth::of_outcomes(!is_null(a) && !is_null(b), true),
        _ if a.0 == Base::Any || b.0 == Base::Any => Truth::Unknown,
        _ if a.0 != b.0 => Truth::False,
        _ => match (from_a - from_b).compare_with_zero(Comparison::Equal) {
            Truth::True if !a.0.is_single() => Truth::Unknown,
            truth => truth,
        },
    }
}

/// How far `a` lies after `b`, if they certainly have the same base.
fn separation(a: &Address, b: &Address) -> Option<Term> {
    let (base, other) = (a.pointer.only()?.0, b.pointer.only()?.0);
    (base == other && base.is_single() && base != Base::Null).then(|| a.offset.minus(&b.offset))
}

impl<N: Numeric> State<N> {
    /// The pointer whose address an integer is, and a constant that was added to it.
    fn origin(&self, cx: &Context, mut expr: ExprId) -> Option<(ExprId, i128)> {
        let mut added = 0;
        for _ in 0..12 {
            let ty = cx.expr(expr).ty;
            if ty == Scalar::Pointer {
                return Some((expr, added));
            }
            if !ty.is_integer() || ty.bytes(cx.model()) != cx.model().pointer_bytes() {
                return None;
            }
            expr = match cx.expr(expr).kind {
                ExprKind::Convert(operand) => operand,
                ExprKind::Var(variable) => self.notes.definition(variable)?,
                ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), base, amount) => {
                    let amount = i128::from(u16::try_from(cx.program.exprs.as_int(amount)?).ok()?);
                    added += if op == BinaryOp::Add { amount } else { -amount };
                    base
                }
                _ => return None,
            };
        }
        None
    }

    pub(super) fn pointer_of_integer(&self, cx: &Context, integer: ExprId) -> Pointer {
        let range = self.integer(cx, integer).range;
        let given = Pointer::given(cx.address_type());
        let targets: Vec<_> = match self.origin(cx, integer) {
            _ if range == Interval::ZERO => vec![(Base::Null, Strided::ZERO)],
            _ if cx.program.exprs.as_int(integer).is_some() => vec![(Base::Nowhere, range.into())],
            Some((pointer, added)) => {
                let pointer = self.address(cx, pointer).pointer;
                let moved = pointer.plus(Interval::point(added).into());
                let is_tame = |&(base, offsets): &(Base, Strided)| {
                    (base, offsets) == (Base::Null, Strided::ZERO) && added == 0
                        || !base.is_absolute() && offsets.range().fits(Scalar::signed(24))
                };
                let targets =
                    if moved.targets().iter().all(is_tame) { moved } else { moved.join(&given) };
                targets.targets().to_vec()
            }
            None => given.targets()[usize::from(!range.contains(0))..].to_vec(),
        };
        Pointer::of(targets).unwrap_or(given)
    }

    /// Whether a target lies in a live block, or no more than `beyond` bytes after its last.
    fn is_inside(&self, (base, offsets): (Base, Strided), beyond: i128) -> bool {
        let Base::Block(name) = base else {
            return matches!(base, Base::Function(_)) && offsets == Strided::ZERO;
        };
        self.block(name).is_some_and(|block| {
            !block.may_be_freed
                && offsets.range().low() >= 0
                && offsets.range().high() < block.size.low() + beyond
        })
    }

    pub(super) fn integer_of_pointer(&self, cx: &Context, pointer: &Pointer) -> Interval {
        let all = Interval::of_type(cx.address_type());
        let addresses = pointer.targets().iter().map(|&target| match target {
            (base, offsets) if base.is_absolute() => offsets.range().wrap(cx.address_type()),
            _ if target.1 == Strided::ZERO || self.is_inside(target, 1) => {
                Interval::new(1, all.high())
            }
            _ => all,
        });
        addresses.reduce(|a, b| a.join(&b)).unwrap_or(all)
    }

    pub(super) fn distance(
        &self,
        cx: &Context,
        to: ExprId,
        from: ExprId,
        stride: u64,
        ty: Scalar,
    ) -> Term {
        let Some(bytes) = separation(&self.address(cx, to), &self.address(cx, from)) else {
            return Interval::of_type(ty).into();
        };
        let range = self.numbers.bound(&bytes);
        let bytes = bytes.within(range);
        let elements = if stride == 1 {
            bytes
        } else {
            bytes.binary(BinaryOp::Divide, Term::constant(stride.into()))
        };
        match ty {
            Scalar::Unbounded { bytes } if !elements.range.fits(Scalar::signed(8 * bytes)) => {
                Interval::ALL.into()
            }
            _ => elements.wrap(ty),
        }
    }

    /// The operands of a comparison of pointers, or of integers that are equal just if two
    /// pointers are.
    pub(super) fn compared_pointers(
        &self,
        cx: &Context,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
    ) -> Option<[Side; 2]> {
        let side = |pointer: ExprId| (Some(pointer), self.address(cx, pointer));
        if cx.expr(left).ty == Scalar::Pointer {
            return Some([side(left), side(right)]);
        }
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return None;
        }
        let traced = |integer| {
            self.origin(cx, integer).filter(|origin| origin.1 == 0).map(|origin| side(origin.0))
        };
        let null = |integer| {
            (self.integer(cx, integer).range == Interval::ZERO)
                .then(|| (None, Pointer::to(Base::Null).into()))
        };
        let sides = match (traced(left), traced(right)) {
            (None, None) => return None,
            (a, b) => [a.or_else(|| null(left))?, b.or_else(|| null(right))?],
        };
        // The end of one block may have the address of another, and a dead block's may be reused.
        let is_plain = |side: &Side| {
            side.1
                .pointer
                .targets()
                .iter()
                .all(|&target| target.0.is_absolute() || self.is_inside(target, 0))
        };
        let is_exact =
            sides.iter().any(|side| side.1.pointer.is_null()) || sides.iter().all(is_plain);
        is_exact.then_some(sides)
    }

    pub(super) fn compare_pointers(
        &self,
        cx: &Context,
        comparison: Comparison,
        a: &Address,
        b: &Address,
    ) -> Truth {
        if let Some(separation) = separation(a, b) {
            return self.decide(&separation, comparison);
        }
        let pairs = a
            .pointer
            .targets()
            .iter()
            .flat_map(|&a| b.pointer.targets().iter().map(move |&b| equality(cx, a, b)));
        let equal = pairs.reduce(|a, b| a.join(&b)).unwrap_or(Truth::Unknown);
        match comparison {
            Comparison::Equal => equal,
            Comparison::NotEqual => !equal,
            Comparison::Less | Comparison::LessOrEqual => Truth::Unknown,
        }
    }

    /// Assumes `a comparison b`.
    pub(super) fn assume_pointers(
        &mut self,
        cx: &Context,
        comparison: Comparison,
        a: &Side,
        b: &Side,
    ) -> Feasible {
        if let Some(separation) = separation(&a.1, &b.1) {
            self.assume_difference(cx, &separation, comparison)?;
            return self.track_test(&separation, comparison, &Default::default());
        }
        if matches!(comparison, Comparison::Less | Comparison::LessOrEqual) {
            return Ok(());
        }
        let outcome = comparison == Comparison::Equal;
        for ((expr, ours), (_, theirs)) in [(a, b), (b, a)] {
            let verdicts: Vec<_> = (ours.pointer.targets().iter())
                .map(|&ours| {
                    let is_possible = |&theirs| equality(cx, ours, theirs).may_be(outcome);
                    (ours.0, theirs.pointer.targets().iter().any(is_possible).into())
                })
                .collect();
            self.keep_targets(cx, *expr, &verdicts, true)?;
        }
        Ok(())
    }

    /// Rules out the bases of a pointer whose verdict cannot be `outcome`.
    pub(super) fn keep_targets(
        &mut self,
        cx: &Context,
        pointer: Option<ExprId>,
        verdicts: &[(Base, Truth)],
        outcome: bool,
    ) -> Feasible {
        let excluded: Vec<Base> = verdicts
            .iter()
            .filter(|verdict| !verdict.1.may_be(outcome))
            .map(|verdict| verdict.0)
            .collect();
        if excluded.len() == verdicts.len() {
            return Err(Infeasible);
        }
        let mut next = pointer.filter(|_| !excluded.is_empty());
        while let Some(expr) = next.take() {
            let remaining = |state: &Self| {
                let pointer = state.address(cx, expr).pointer;
                let targets =
                    pointer.targets().iter().filter(|target| !excluded.contains(&target.0));
                Pointer::of(targets.copied()).map(Value::Pointer).ok_or(Infeasible)
            };
            match cx.expr(expr).kind {
                ExprKind::Element { base, .. } => next = Some(base),
                ExprKind::Var(variable) => {
                    let value = remaining(self)?;
                    self.refine_slot(keys::variable(variable), |slot| slot.value = Some(value));
                    next = self.notes.definition(variable).filter(|_| cx.take_detour());
                }
                ExprKind::Load(address, access) => {
                    self.refine_cell(cx, address, access, remaining(self)?)
                }
                _ => {}
            }
        }
        Ok(())
    }
}
