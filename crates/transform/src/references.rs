//! Visits every index and span in a piece of the IR, so that each can be replaced.
//!
//! Each type is taken apart in full. So a new field does not compile until it is listed here.

use invar_ir::*;

pub trait Visitor {
    fn span(&mut self, span: &mut Span);
    fn allocation(&mut self, _: &mut AllocationId) {}
    fn bound(&mut self, _: &mut BoundId) {}
    fn c_type(&mut self, _: &mut TypeId) {}
    fn check(&mut self, _: &mut CheckId) {}
    fn definition(&mut self, _: &mut DefinitionId) {}
    fn expr(&mut self, _: &mut ExprId) {}
    fn failure(&mut self, _: &mut FailureId) {}
    fn function(&mut self, _: &mut FunctionId) {}
    fn input(&mut self, _: &mut InputId) {}
    fn mark(&mut self, _: &mut MarkId) {}
    fn object(&mut self, _: &mut ObjectId) {}
    fn scope(&mut self, _: &mut ScopeId) {}
    fn variable(&mut self, _: &mut VarId) {}
}

pub trait Refers {
    fn visit(&mut self, visitor: &mut dyn Visitor);
}

/// Replaces the expressions that a statement, an exit or an expression has as its own operands.
pub fn map_operands(item: &mut dyn Refers, map: &mut dyn FnMut(ExprId) -> ExprId) {
    struct Mapper<'a>(&'a mut dyn FnMut(ExprId) -> ExprId);

    impl Visitor for Mapper<'_> {
        fn span(&mut self, _: &mut Span) {}

        fn expr(&mut self, id: &mut ExprId) {
            *id = self.0(*id);
        }
    }
    item.visit(&mut Mapper(map));
}

macro_rules! leaves {
    ($($ty:ty: $method:ident),*) => {
        $(impl Refers for $ty {
            fn visit(&mut self, visitor: &mut dyn Visitor) {
                visitor.$method(self);
            }
        })*
    };
}

leaves!(
    Span: span, AllocationId: allocation, BoundId: bound, TypeId: c_type, CheckId: check,
    DefinitionId: definition, ExprId: expr, FailureId: failure, FunctionId: function,
    InputId: input, MarkId: mark, ObjectId: object, ScopeId: scope, VarId: variable
);

impl<T: Refers> Refers for [T] {
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        self.iter_mut().for_each(|item| item.visit(visitor));
    }
}

impl<T: Refers> Refers for Option<T> {
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        self.as_mut_slice().visit(visitor);
    }
}

/// For each type, its patterns, each with the parts that refer to something.
macro_rules! parts {
    ($($ty:ty { $($pattern:pat => [$($part:expr),*],)* })*) => {
        $(impl Refers for $ty {
            fn visit(&mut self, visitor: &mut dyn Visitor) {
                match self {
                    $($pattern => { $($part.visit(visitor);)* })*
                }
            }
        })*
    };
}

parts! {
    Entry { Self { start, subject } => [start, subject], }
    Function {
        Self { name: _, origin: _, result: _, span, c_type, parameters, locals, objects, nodes, loops, contract }
            => [span, c_type, parameters, locals, objects, nodes.raw, loops, contract],
    }
    Contract { Self { clauses, stand_in, has_frame: _, is_entry: _ } => [clauses, stand_in], }
    (ClauseKind, Span) { (_, span) => [span], }
    Loop { Self { head: _, header, contract } => [header, contract], }
    LoopContract { Self { invariants, havoc: _ } => [invariants], }
    InvariantPart {
        Self { clause, span, established, preserved } => [clause, span, established, preserved],
    }
    Node { Self { statements, exit, role: _, span, scope } => [statements, exit, span, scope], }
    Statement {
        Self::Assign(target, value) => [target, value],
        Self::Unset(target) => [target],
        Self::Input(target, site) => [target, site],
        Self::Store { address, access: _, value } => [address, value],
        Self::Copy { to, from: source, length } | Self::Fill { to, byte: source, length }
            => [to, source, length],
        Self::Havoc { to, length, input } => [to, length, input],
        Self::Enter { object, size } => [object, size],
        Self::Leave(object) => [object],
        Self::Seal(operand) | Self::Free(operand) | Self::Assume(operand) => [operand],
        Self::Allocate { result, size, site } => [result, size, site],
        Self::Call { result, callee, arguments, span } => [result, callee, arguments, span],
        Self::Print(print) => [print],
        Self::Mark(mark) => [mark],
        Self::Check { check, holds, failure } => [check, holds, failure],
        Self::Unsupported { check, effect: _ } => [check],
    }
    Callee {
        Self::Direct(function) => [function],
        Self::Pointer { target, mismatch } => [target, mismatch],
    }
    Print {
        Self { conversion: _, flags, width, precision, value, sink, length }
            => [flags, width, precision, value, sink, length],
    }
    Sink {
        Self::Stdout | Self::Stderr => [],
        Self::Memory { to, capacity } => [to, capacity],
    }
    Exit {
        Self::Goto(_) => [],
        Self::Branch { condition: operand, then: _, otherwise: _ }
        | Self::Switch { value: operand, cases: _, default: _ } => [operand],
        Self::Return(operand) | Self::Halt(operand) => [operand],
    }
    ExprKind {
        Self::Int(_) | Self::Float(_) | Self::Null => [],
        Self::Var(variable) | Self::Written(variable) => [variable],
        Self::Object(object) => [object],
        Self::Function(function) => [function],
        Self::Load(a, _) | Self::Loadable(a, _) | Self::Unary(_, a) | Self::Points(_, a)
        | Self::Convert(a) | Self::BlockSize(a) | Self::Fits(a) => [a],
        Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::SameBlock(a, b)
        | Self::Element { base: a, index: b, stride: _ }
        | Self::Distance { to: a, from: b, stride: _ }
        | Self::InBounds { address: a, length: b } => [a, b],
        Self::Math(_, a, b) => [a, b],
        Self::Select(a, b, c) => [a, b, c],
        Self::Logic(logic) => [logic],
    }
    Logic {
        Self::Bound(variable) => [variable],
        Self::Quantified(_, variable, body) => [variable, body],
        Self::At(label, operand) => [label, operand],
        Self::Apply(definition, labels, arguments) => [definition, labels, arguments],
        Self::Arguments(first, rest) => [first, rest],
    }
    Label {
        Self::Here | Self::Parameter(_) => [],
        Self::Mark(mark) => [mark],
    }
    Definition {
        Self { name: _, span, labels: _, parameters, result: _, body, heap: _ } => [span, parameters, body],
    }
    Law { Self { name: _, formula, check } => [formula, check], }
    Variable { Self { ty: _, storage, declaration } => [storage, declaration], }
    VariableStorage {
        Self::Global { initial } => [initial],
        Self::Local(function) => [function],
    }
    Object { Self { storage, c_type, alignment: _, declaration, was_exposed: _ } => [storage, c_type, declaration], }
    ObjectStorage {
        Self::Static { size: _, read_only: _, initial } => [initial],
        Self::Local(function) => [function],
    }
    Initial {
        Self::Bytes { offset: _, bytes: _ } => [],
        Self::Value { offset: _, access: _, value } => [value],
    }
    Declaration { Self { name: _, c_type, span } => [c_type, span], }
    AllocationSite {
        Self { lifetime, span, element, given: _, cell_types: _ } => [lifetime, span, element],
    }
    GivenHeap { Self { start, builder, types, roots } => [start, builder, types, roots], }
    GivenCells { Self { cell: _, site, count, pick, members } => [site, count, pick, members], }
    GivenMember { Self { name: _, offset: _, ty: _, input, target: _ } => [input], }
    GivenRoot { Self { pointer, input, target: _ } => [pointer, input], }
    Lifetime {
        Self::Heap { leak } => [leak],
        Self::Call => [],
    }
    InputSite { Self { ty: _, range: _, source: _, name: _, span } => [span], }
    Check { Self { kind: _, function, span, extent, claim: _, duty: _ } => [function, span, extent], }
    Failure {
        Self::Plain(_) => [],
        Self::Assertion { condition } | Self::Clause { message: _, condition } => [condition],
        Self::Overflow { operation: operand, c_type } | Self::ShiftAmount { amount: operand, c_type }
            => [operand, c_type],
        Self::DivisionByZero { divisor } => [divisor],
        Self::ShiftOfNegative { value } => [value],
        Self::Index { index, length, array } => [index, length, array],
        Self::Memory { pointer, is_write: _, model: _ } => [pointer],
    }
    Scope {
        Self::Empty => [],
        Self::Declare(place, outer) => [place, outer],
    }
    Place {
        Self::Variable(variable) => [variable],
        Self::Object(object) => [object],
    }
    SourceType { Self { name: _, size: _, shape, enumerators: _, signature } => [shape, signature], }
    Signature { Self { result, parameters, is_variadic: _ } => [result, parameters], }
    Shape {
        Self::Opaque | Self::Number(_) | Self::Character => [],
        Self::Pointer(element) | Self::Array { element, length: _ } => [element],
        Self::Record { members, is_union: _ } => [members],
    }
    Member { Self { name: _, c_type, offset: _, bit_field: _ } => [c_type], }
}
