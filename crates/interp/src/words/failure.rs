//! Says what went wrong, from a check's [`Failure`] and the state that fails it.

use invar_base::Int;
use invar_base::int_ops::RemEuclid;
use invar_ir::*;

use super::witnesses::{self, witnessed};
use super::{Contents, Names, count};
use crate::eval::Evaluator;
use crate::execution::Cause;
use crate::machine::{Activation, Fault, Machine};
use crate::memory::Kind;
use crate::value::{BlockId, NOWHERE, Pointer, Value};

struct Scene<'a> {
    machine: &'a Machine<'a>,
    program: &'a Program,
    look: Evaluator<'a>,
    names: Names<'a>,
    check: &'a Check,
}

/// What a failed access was.
struct Attempt<'a> {
    pointer: Span,
    is_write: bool,
    model: Option<&'a str>,
}

pub(crate) fn explain(machine: &Machine, check: CheckId, cause: Cause) -> String {
    let (program, names) = (machine.program, Names::new(machine));
    let scene =
        Scene { machine, program, look: machine.look(), names, check: &program.checks[check] };
    let message = match cause {
        Cause::Leak(block) => Some(scene.leak(block)),
        Cause::Fault(fault) => scene.fault(fault),
    };
    message.unwrap_or_else(|| format!("it is not true that {}", scene.check.claim))
}

impl Scene<'_> {
    fn quote(&self, span: Span) -> String {
        let text = self.program.sources.excerpt(span);
        let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        format!("`{}`", inside.filter(|inside| !inside.contains(')')).unwrap_or(&text))
    }

    fn name(&self, id: ExprId) -> Option<String> {
        witnesses::name(self.program, id)
    }

    fn shown(&self, id: ExprId) -> Option<String> {
        witnesses::shown(&self.look, id)
    }

    fn leak(&self, block: BlockId) -> String {
        let size = count(self.look.memory.blocks[block].size, "byte");
        format!(
            "the block of {size} allocated here is never freed, and the last pointer to it is lost"
        )
    }

    fn fault(&self, Fault { holds, failure, .. }: Fault) -> Option<String> {
        let type_name = |c_type: TypeId| &self.program.symbols.types[c_type].name;
        Some(match self.program.failures[failure] {
            Failure::Plain(ref message) => message.clone(),
            Failure::Assertion { condition } => witnessed(
                &self.look,
                format!("{} is false", self.quote(self.check.extent)),
                condition,
            ),
            Failure::Clause { ref message, condition } => {
                witnessed(self.look.for_clause(true), message.clone(), condition)
            }
            Failure::Overflow { operation, c_type } => {
                self.overflow(operation, type_name(c_type))?
            }
            Failure::DivisionByZero { divisor } => match self.quote(divisor) {
                literal if literal == "`0`" => "this divides by 0".into(),
                divisor => format!("the divisor {divisor} is 0"),
            },
            Failure::ShiftAmount { amount, c_type } => {
                let value = self.look.int(amount).ok()?;
                let subject = match self.name(amount) {
                    Some(name) => format!("the shift amount {name} is {value}"),
                    None => format!("the shift amount is {value}"),
                };
                match self.program.symbols.types[c_type].size {
                    _ if value < Int::ZERO => format!("{subject}, which is negative"),
                    Some(size) => {
                        format!("{subject}, but `{}` has only {} bits", type_name(c_type), 8 * size)
                    }
                    None => format!("{subject}, which is too large"),
                }
            }
            Failure::ShiftOfNegative { value } => {
                let name = self.name(value).unwrap_or_else(|| "the left operand".into());
                format!(
                    "{name} is {}, and a negative number must not be shifted left",
                    self.shown(value)?
                )
            }
            Failure::Index { index, length, array } => {
                let (index, length) = (self.look.int(index).ok()?, self.look.int(length).ok()?);
                outside(&index, &self.quote(array), &length)
            }
            Failure::Memory { pointer, is_write, ref model } => {
                let attempt = Attempt { pointer, is_write, model: model.as_deref() };
                let mut parts = self.program.exprs.walk(holds);
                parts.find_map(|part| self.memory(part, &attempt))?
            }
        })
    }

    fn overflow(&self, operation: ExprId, type_name: &str) -> Option<String> {
        let Expr { ty, ref kind } = self.program.exprs[operation];
        let written = self.quote(self.check.extent);
        let is_update = ["=", "++", "--"].iter().any(|operator| written.contains(operator));
        let name = match kind {
            ExprKind::Binary(BinaryOp::Divide, ..) if self.quote(self.check.span).contains('%') => {
                format!("the quotient in {written}")
            }
            ExprKind::Binary(..) if is_update => {
                self.name(operation).unwrap_or_else(|| format!("the new value in {written}"))
            }
            ExprKind::Binary(..) => written,
            _ => self.name(operation).unwrap_or(written),
        };
        let exact = self.look.exact_result(operation).ok()?;
        let shown = match (kind, &exact) {
            (&ExprKind::Convert(operand), _) => self.shown(operand)?,
            (_, exact) => self.names.value(self.machine, exact.as_ref()?, ty, None),
        };
        let (least, greatest) = ty.range().unzip();
        Some(match (exact, least, greatest) {
            (Some(Value::Int(exact)), Some(least), _) if exact < least => {
                format!("{name} is {shown}, which is less than `{type_name}` can hold ({least})")
            }
            (Some(_), _, Some(greatest)) => {
                format!("{name} is {shown}, which is more than `{type_name}` can hold ({greatest})")
            }
            _ => format!("{name} is {shown}, which `{type_name}` cannot hold"),
        })
    }

    /// The words for a part of a check's condition, if that is a false fact about memory.
    fn memory(&self, part: ExprId, attempt: &Attempt) -> Option<String> {
        let is_false = || self.look.truth(part).is_ok_and(|holds| !holds);
        let pointer = |id| self.look.pointer(id).ok();
        match self.program.exprs[part].kind {
            ExprKind::Points(fact, id) if is_false() => {
                Some(self.points(fact, &pointer(id)?, attempt))
            }
            ExprKind::InBounds { address, length } if is_false() => {
                Some(self.bounds(&pointer(address)?, &self.look.int(length).ok()?, attempt))
            }
            ExprKind::Loadable(address, access) if is_false() => {
                self.unwritten(&pointer(address)?, access, attempt)
            }
            _ => None,
        }
    }

    /// Inside a model, it is the argument of the user's call that has the same base.
    fn pointer_name(&self, pointer: &Pointer, attempt: &Attempt) -> String {
        let Some(model) = attempt.model else { return self.quote(attempt.pointer) };
        let is_user =
            |call: &Activation| self.program.functions[call.group.function].origin == Origin::User;
        let argument = self.machine.activations().find(is_user).and_then(|call| {
            let Statement::Call { arguments, .. } = call.group.effect(self.program)? else {
                return None;
            };
            let is_it =
                |&&id: &&ExprId| self.look.pointer(id).is_ok_and(|it| it.base == pointer.base);
            self.name(*arguments.iter().find(is_it)?)
        });
        let call = self.program.sources.excerpt(attempt.pointer);
        let inside = call.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
        let only =
            inside.filter(|inside| !inside.contains(',')).map(|it| format!("`{}`", it.trim()));
        only.or(argument).unwrap_or_else(|| format!("an argument of `{model}`"))
    }

    fn points(&self, fact: PointerFact, pointer: &Pointer, attempt: &Attempt) -> String {
        let block = &self.look.memory.blocks[pointer.base];
        let (name, target) = (self.pointer_name(pointer, attempt), self.names.block(block.kind));
        let freed =
            block.freed.as_ref().map(|it| format!("freed on line {}", self.names.line(it.span)));
        let message = match (fact, freed) {
            (PointerFact::NotNull, _) => format!("{name} is NULL"),
            _ if pointer.base <= NOWHERE => {
                format!("{name} holds the address {:#x}, where there is no object", pointer.offset)
            }
            (PointerFact::Freeable, Some(freed)) => return format!("{name} was already {freed}"),
            (_, Some(freed)) => format!("{name} points to memory that was {freed}"),
            (PointerFact::NotDangling, _) => {
                format!("{name} points to {target}, whose lifetime has ended")
            }
            (PointerFact::Writable, _) if name == target => format!("{name} is read-only"),
            (PointerFact::Writable, _) => format!("{name} points to {target}, which is read-only"),
            (PointerFact::Freeable, _) => {
                let start = Pointer::to(pointer.base);
                return if self.look.points(fact, &start) {
                    let side = if pointer.offset < Int::ZERO { "before" } else { "past" };
                    let distance = count(&pointer.offset * pointer.offset.signum(), "byte");
                    format!("{name} points {distance} {side} the start of {target}")
                } else if name == target {
                    format!("{name} did not come from `malloc`")
                } else {
                    format!("{name} points to {target}, which did not come from `malloc`")
                };
            }
        };
        match attempt.model {
            Some(model) => format!("{message}, but `{model}` {} through it", attempt.verb()),
            None => message,
        }
    }

    fn bounds(&self, pointer: &Pointer, length: &Int, attempt: &Attempt) -> String {
        let (block, offset) = (&self.look.memory.blocks[pointer.base], &pointer.offset);
        let target = self.names.block(block.kind);
        if let Kind::Function(_) = block.kind {
            return format!(
                "{} points to {target}, which is not data",
                self.pointer_name(pointer, attempt)
            );
        }
        if let (Contents::Many(element), None) = (self.names.contents(block.kind), attempt.model)
            && let Some(size) = self.names.size(element).filter(|size| block.size % size == 0)
            && *length <= size.into()
        {
            let inside = offset.rem_euclid(Int::from(size));
            if length + &inside <= size.into() {
                return outside(&((offset - inside) / size), &target, &(block.size / size).into());
            }
        }
        let subject = attempt.model.map_or("this".into(), |model| format!("`{model}`"));
        let (verb, size) = (attempt.verb(), count(block.size, "byte"));
        if *offset < Int::ZERO {
            format!("{subject} {verb} {} before the start of {target}", count(-offset, "byte"))
        } else if *offset == block.size.into() {
            format!("{subject} {verb} past the end of {target}, which has {size}")
        } else {
            let start =
                if offset.is_zero() { "the start".into() } else { format!("byte {offset}") };
            let length = count(length, "byte");
            format!("{subject} {verb} {length} at {start} of {target}, which has only {size}")
        }
    }

    fn unwritten(&self, pointer: &Pointer, access: Access, attempt: &Attempt) -> Option<String> {
        let (kind, offset) =
            (self.look.memory.blocks[pointer.base].kind, (&pointer.offset).try_into().ok()?);
        let subject = match (self.names.cell(kind, offset, access), attempt.model) {
            (Some(cell), _) => format!("`{cell}`"),
            (None, None) => self.quote(self.check.extent),
            (None, Some(_)) => format!("byte {offset} of {}", self.names.block(kind)),
        };
        let reader = attempt.model.map(|model| format!(" by `{model}`")).unwrap_or_default();
        Some(format!("{subject} is read{reader} before it is given a value"))
    }
}

impl Attempt<'_> {
    fn verb(&self) -> &'static str {
        if self.is_write { "writes" } else { "reads" }
    }
}

fn outside(index: &Int, array: &str, length: &Int) -> String {
    if *index < Int::ZERO {
        format!("index {index} is before the start of {array}")
    } else {
        format!("index {index} is past the end of {array}, which has {}", count(length, "element"))
    }
}
