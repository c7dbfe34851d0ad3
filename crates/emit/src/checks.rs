//! Checks and assumptions, in forms that mean the same to another verifier.
//!
//! A check that guards an operation is no statement in C: the operation itself is what can fail.
//! So such a check is dropped where the text goes straight on to perform its operation. Where a
//! pass has removed the operation, the check becomes one again, with a `volatile` for its value.

use invar_ir::spelling::{Binding, comment};
use invar_ir::*;

use crate::names::quoted;
use crate::tree::Item;
use crate::writer::Writer;

/// Something that the text does, and that may fail.
#[derive(Clone, PartialEq)]
pub(crate) enum Operation {
    /// A remainder counts as its division.
    Arithmetic(ExprKind),
    /// Into an array of this length.
    Index(ExprId, Option<u64>),
    Access {
        address: ExprId,
        base: ExprId,
        bytes: Option<u64>,
        is_write: bool,
    },
    Read(VarId),
    Free(ExprId),
}

/// How many operations are remembered on the way back through a node.
const REMEMBERED: usize = 256;

fn is_implicit(kind: CheckKind) -> bool {
    use CheckKind::*;
    matches!(
        kind,
        Overflow
            | DivisionByZero
            | Shift
            | Conversion
            | Bounds
            | NullDereference
            | Dangling
            | ReadOnly
            | InvalidFree
            | Uninitialized
    )
}

impl Writer<'_> {
    /// The kind and condition of a statement that an operation can stand for. Where nothing checks
    /// for overflow, the assumption that there is none is the one that C itself makes.
    fn guard(&self, statement: &Statement) -> Option<(CheckKind, ExprId)> {
        match *statement {
            Statement::Check { check, holds, .. } => {
                Some((self.program.checks[check].kind, holds)).filter(|it| is_implicit(it.0))
            }
            Statement::Assume(holds) => {
                let operation = match self.exprs[holds].kind {
                    ExprKind::Fits(operation) => operation,
                    // C has no other way to say these.
                    ExprKind::Points(PointerFact::NotNull, _) => return None,
                    ExprKind::Points(..) | ExprKind::InBounds { .. } => {
                        return Some((CheckKind::Bounds, holds));
                    }
                    ExprKind::Written(_) | ExprKind::Loadable(..) => {
                        return Some((CheckKind::Uninitialized, holds));
                    }
                    _ => return None,
                };
                let is_float = matches!(self.exprs[operation].kind, ExprKind::Convert(_));
                let kind = if is_float { CheckKind::Conversion } else { CheckKind::Overflow };
                (!self.watched.contains(&kind)).then_some((kind, holds))
            }
            _ => None,
        }
    }

    /// Whether a check goes out as `assert` or `reach_error`, or an assumption as such.
    pub(crate) fn is_stated(&self, statement: &Statement) -> bool {
        matches!(statement, Statement::Check { .. } | Statement::Assume(_))
            && self.guard(statement).is_none()
    }

    /// Drops the checks of a node that its operations stand for.
    pub(crate) fn drop_implied_checks(&mut self, node: &mut Node) {
        let is_trivial = |statement: &Statement| match *statement {
            Statement::Check { holds, .. } | Statement::Assume(holds) => {
                match self.exprs[holds].kind {
                    ExprKind::Points(PointerFact::NotNull | PointerFact::NotDangling, pointer) => {
                        matches!(self.exprs[pointer].kind, ExprKind::Function(_))
                    }
                    ExprKind::Loadable(address, _) => self.is_library_state(address),
                    _ => self.constant(holds) == Some(1),
                }
            }
            _ => false,
        };
        node.statements.retain(|statement| !is_trivial(statement));
        let Some(first) = node.statements.iter().position(|it| self.guard(it).is_some()) else {
            return;
        };
        self.performed.clear();
        self.ending(&node.exit, &mut Vec::new());
        let (mut ahead, mut kept) = (std::mem::take(&mut self.performed), Vec::new());
        while node.statements.len() > first {
            let statement = node.statements.pop().expect("there are more");
            let guard = self.guard(&statement);
            if guard.is_some_and(|(kind, holds)| self.is_implied(kind, holds, &ahead)) {
                continue;
            }
            match statement {
                // Failing at one operation or at the next is all the same.
                Statement::Check { .. } if guard.is_some() => {}
                Statement::Assign(target, _) | Statement::Unset(target) => {
                    ahead.retain(|operation| !self.depends_on(operation, target));
                }
                Statement::Enter { .. } => {}
                Statement::Print(ref print)
                    if print.length.is_none() && !matches!(print.sink, Sink::Memory { .. }) => {}
                _ => ahead.clear(),
            }
            self.statement(&statement, &mut Vec::new());
            ahead.append(&mut self.performed);
            ahead.drain(..ahead.len().saturating_sub(REMEMBERED));
            kept.push(statement);
        }
        self.obstacle = None;
        node.statements.extend(kept.into_iter().rev());
    }

    /// Whether an address is that of a global of the models', which always has a value.
    fn is_library_state(&self, address: ExprId) -> bool {
        let ExprKind::Object(object) = self.exprs[address].kind else { return false };
        let Object { storage, declaration, .. } = &self.program.objects[object];
        matches!(storage, ObjectStorage::Static { .. })
            && declaration.as_ref().is_some_and(|it| it.name.starts_with("__invar_"))
    }

    fn depends_on(&self, operation: &Operation, variable: VarId) -> bool {
        let reads =
            |id| self.exprs.walk(id).any(|it| self.exprs[it].kind == ExprKind::Var(variable));
        match *operation {
            Operation::Arithmetic(ref kind) => kind.operands().any(reads),
            Operation::Index(id, _)
            | Operation::Access { address: id, .. }
            | Operation::Free(id) => reads(id),
            Operation::Read(read) => read == variable,
        }
    }

    /// The integer that a condition keeps from being negative or below a bound, and that bound.
    pub(crate) fn bounded(&self, holds: ExprId) -> Option<(ExprId, Option<ExprId>)> {
        match self.kind(holds) {
            ExprKind::Compare(Comparison::Less, index, length) => {
                Some((self.unwidened(index), Some(length)))
            }
            ExprKind::Compare(Comparison::LessOrEqual, zero, index)
                if self.constant(zero) == Some(0) =>
            {
                Some((self.unwidened(index), None))
            }
            ExprKind::Binary(BinaryOp::And, lower, upper) => {
                let (lower, upper) = (self.bounded(lower)?, self.bounded(upper)?);
                (lower == (upper.0, None)).then_some(upper)
            }
            _ => None,
        }
    }

    /// Whether one of the operations fails if the condition is false.
    fn is_implied(&self, kind: CheckKind, holds: ExprId, operations: &[Operation]) -> bool {
        use {BinaryOp::*, ExprKind::*, Operation::*};
        let (condition, bounded) = (self.kind(holds), self.bounded(holds));
        if let Binary(Or, fact, _) = condition
            && matches!(self.kind(fact), Points(..) | InBounds { .. })
        {
            return self.is_implied(kind, fact, operations);
        }
        let is_same = |first, second| self.unwidened(first) == self.unwidened(second);
        operations.iter().any(|operation| match (&condition, operation) {
            (&Fits(exact), Arithmetic(done)) => self.exprs[exact].kind == *done,
            (&Written(variable), &Read(read)) => variable == read,
            (&Points(PointerFact::Freeable, pointer), &Free(freed)) => pointer == freed,
            (&Points(fact, pointer), &Access { base, is_write, .. }) => {
                let is_tried =
                    fact != PointerFact::Freeable && (is_write || fact != PointerFact::Writable);
                is_tried && self.base_and_offset(pointer).0 == base
            }
            (&InBounds { address: checked, length }, &Access { address, bytes, .. }) => {
                // A `long double` has padding, which no access touches.
                let covers = |(bytes, length)| bytes >= length || bytes == 10 && length <= 16;
                checked == address && bytes.zip(self.constant(length)).is_none_or(covers)
            }
            (&Loadable(checked, _), &Access { address, is_write, .. }) => {
                checked == address && !is_write
            }
            (
                &Compare(Comparison::NotEqual, value, zero),
                &Arithmetic(Binary(Divide, _, divisor)),
            ) => {
                kind == CheckKind::DivisionByZero
                    && is_same(value, divisor)
                    && self.constant(zero) == Some(0)
            }
            (_, &Arithmetic(Binary(op @ (ShiftLeft | ShiftRight), value, amount))) => {
                let Scalar::Int { bits, signed } = self.exprs[value].ty else { return false };
                kind == CheckKind::Shift
                    && bounded.is_some_and(|(subject, bound)| match bound {
                        Some(bound) => {
                            is_same(subject, amount) && self.constant(bound) == Some(bits.into())
                        }
                        None => {
                            is_same(subject, amount)
                                || op == ShiftLeft && signed && is_same(subject, value)
                        }
                    })
            }
            (_, &Index(index, length)) => {
                let is_bound = |bound| self.constant(bound) == length;
                kind == CheckKind::Bounds
                    && bounded.is_some_and(|it| it.0 == index && it.1.is_none_or(is_bound))
            }
            _ => false,
        })
    }

    pub(crate) fn assumption(&mut self, holds: ExprId, out: &mut Vec<Item>) {
        let condition = self.condition(holds, true).text;
        match self.obstacle {
            Some(_) => self.annotate("admit", &condition, out),
            None => out.push(self.assume(&condition)),
        }
    }

    pub(crate) fn assume(&mut self, condition: &str) -> Item {
        Item::Do(format!("{}({condition})", self.support("assume_abort_if_not")))
    }

    fn annotate(&mut self, keyword: &str, formula: &str, out: &mut Vec<Item>) {
        let what = if keyword == "admit" { "an assumption" } else { "a check" };
        let obstacle = self.obstacle.take().unwrap_or_default();
        self.note(&format!("{what} needs {obstacle}, so it is only an ACSL comment"));
        self.performed.clear();
        out.push(Item::Comment(format!("/*@ {keyword} {}; */", comment(formula))));
    }

    pub(crate) fn check(&mut self, check: CheckId, holds: ExprId, out: &mut Vec<Item>) {
        let kind = self.program.checks[check].kind;
        if is_implicit(kind) && self.attempt(holds, out) {
            return;
        }
        // A function never dies, so only null is left to check.
        let holds = match self.kind(holds) {
            ExprKind::Points(PointerFact::NotDangling, pointer) if is_implicit(kind) => {
                self.exprs.add(Scalar::BOOL, ExprKind::Points(PointerFact::NotNull, pointer))
            }
            _ => holds,
        };
        let test = self.test(holds);
        if self.obstacle.is_some() {
            return self.annotate("assert", &test.holds, out);
        }
        if self.options.property.is_none() && kind != CheckKind::ReachError {
            return out.push(Item::Do(format!("assert({})", test.holds)));
        }
        let failure = Item::Do(self.failure(kind));
        out.push(if self.constant(holds).is_some() {
            failure
        } else {
            Item::when(test.negated(), vec![failure])
        });
    }

    /// A statement that fails as a check of this kind does.
    fn failure(&mut self, kind: CheckKind) -> String {
        use CheckKind::*;
        let name = match kind {
            ReachError => "reach_error",
            Overflow => "overflow",
            Bounds | NullDereference | Dangling | InvalidFree => "invalid_access",
            _ => return "assert(0)".into(),
        };
        self.invoke(name, &[])
    }

    /// What cannot be modelled must not be reached, so it is a failure of the property.
    pub(crate) fn unsupported(&mut self, check: CheckId, out: &mut Vec<Item>) {
        let reason = &self.program.checks[check].claim;
        self.note(&format!("{reason}, so the output fails if it gets there"));
        let quoted = quoted(reason.as_bytes(), '"');
        out.push(Item::Do(match self.options.property {
            Some(property) => self.failure(property.kinds()[0]),
            None => format!("assert(!{quoted})"),
        }));
    }

    fn is_to_function(&mut self, pointer: ExprId) -> bool {
        let ty = self.lazily(|this| this.value(pointer)).ty;
        self.types.target(ty).is_some_and(|target| self.types.signature(target.0).is_some())
    }

    /// Performs the operation that a condition guards, if it says which that is.
    fn attempt(&mut self, holds: ExprId, out: &mut Vec<Item>) -> bool {
        let evaluated = match self.kind(holds) {
            ExprKind::Fits(operation) => operation,
            ExprKind::Written(variable) => {
                self.exprs.add(self.program.variables[variable].ty, ExprKind::Var(variable))
            }
            ExprKind::Loadable(address, access) => {
                self.exprs.add(access.ty, ExprKind::Load(address, access))
            }
            ExprKind::Binary(BinaryOp::Or, fact, is_empty)
                if matches!(self.kind(fact), ExprKind::Points(..) | ExprKind::InBounds { .. }) =>
            {
                let mut inner = Vec::new();
                let is_done = self.attempt(fact, &mut inner);
                let test = self.lazily(|this| this.test(is_empty));
                out.extend(is_done.then(|| Item::when(test.negated(), inner)));
                return is_done;
            }
            ExprKind::Points(PointerFact::NotNull, _) if self.options.property.is_none() => {
                return false;
            }
            ExprKind::Points(PointerFact::Freeable, pointer) => {
                if !self.frame.freed.contains(&pointer) {
                    self.statement(&Statement::Free(pointer), out);
                }
                return true;
            }
            ExprKind::Points(PointerFact::Writable, pointer) => {
                out.push(Item::Do(self.invoke("rewrite_byte", &[pointer])));
                self.accessed(pointer, Some(1), true);
                return true;
            }
            ExprKind::Points(_, pointer) if self.is_to_function(pointer) => return false,
            ExprKind::Points(_, address) => {
                let length = self.exprs.int(Scalar::unsigned(8), 1);
                let inside = self.exprs.add(Scalar::BOOL, ExprKind::InBounds { address, length });
                return self.attempt(inside, out);
            }
            ExprKind::InBounds { address, length } => {
                // Memory that is only about to be written may have no value to read.
                let may_read = !self.options.checks(CheckKind::Uninitialized);
                let Some(access) = self.scalar_at(address, length).filter(|_| may_read) else {
                    out.push(Item::Do(self.invoke("read_bytes", &[address, length])));
                    self.accessed(address, self.constant(length), false);
                    return true;
                };
                self.exprs.add(access.ty, ExprKind::Load(address, access))
            }
            _ => return false,
        };
        let value = self.value(evaluated);
        let text = match self.scalar(&value) {
            Scalar::Int { .. } => value.code.text,
            _ => format!("{} != 0", value.code.at_least(Binding::Shift)),
        };
        out.push(Item::Do(format!("{} = {text}", self.support("sink"))));
        true
    }
}
